#pragma once

#include "methods/job.hpp"

namespace growmlp::automatic {

/// Refits the output layer of `method.from`, as far as held-out rows of the table support that.
Outcome recalibrate(const AutomaticMethod& method, const Job& job);

}  // namespace growmlp::automatic
