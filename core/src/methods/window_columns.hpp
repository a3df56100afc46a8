// Which columns of a log are its channels, and which names its recordings.
#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

struct LogColumns {
  /// With no features yet.
  Windowing windowing;
  /// The task, the targets and the classes, as the samples have them.
  Schema schema;
};

LogColumns find_log_columns(const Table& samples, const FitOptions& options);

}  // namespace growmlp
