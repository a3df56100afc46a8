#pragma once

#include "devices/cluster.hpp"
#include "growmlp/fit.hpp"

namespace growmlp {

/// What a front end or a test may add to `fit`.
struct FitSetting {
  /// In place of the one that the options ask for.
  const Backend* backend = nullptr;
  /// Each of its processes must make the same call.
  Cluster* cluster = nullptr;
  /// Told the columns and classes before the work starts.
  std::function<void(const Schema&)> on_schema{};
  /// Called at every step of any method. It may throw, to abandon the fit.
  std::function<void()> on_step{};
};

Fitted fit_with(const FitSetting& setting, const Table& table, const FitOptions& options);

}  // namespace growmlp
