// Features grow as units do: each is the one that raises the paper's criterion most, for its price.
#pragma once

#include "windows/features.hpp"

namespace growmlp {

/// Held-out windows are in so many folds.
inline constexpr size_t kWindowFolds = 3;

struct WindowTargets {
  /// Each window's class, counted from 0. All are 0 for a regression.
  std::vector<size_t> classes;
  /// For a regression, each target in each window.
  std::vector<std::vector<double>> numbers;
  std::vector<size_t> folds;
};

struct FeatureChoice {
  /// In the order in which they were chosen.
  std::vector<size_t> features;
  /// A linear read-out's held-out error, where each fold chose for itself and where it had these.
  double honest_error = 0;
  double flattered_error = 0;
};

/// `values` has a row for each feature of the pool. None is chosen if all are constant.
FeatureChoice choose_features(std::span<const WindowFeature> pool,
                              const std::vector<std::vector<std::int16_t>>& values,
                              const WindowTargets& targets, size_t count, size_t threads);

}  // namespace growmlp
