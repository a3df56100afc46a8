#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// One size and decay, and how it did on held-out rows.
struct Trial {
  size_t units;
  /// From the fold that did best, with outputs as the rows have them.
  Network network;
  Penalties penalties;
  /// The same rows, in the same order, for every trial.
  std::vector<double> row_losses;

  /// Infinite if a fold failed.
  double mean_loss() const;
};

/// The squared error, or for classes the cross-entropy of logits.
double row_loss(Task task, std::span<const double> outputs, std::span<const double> targets);

/// The best trial of the smallest size that is not measurably worse than the best of all.
const Trial& smallest_sufficient(std::span<const Trial> trials);

}  // namespace growmlp
