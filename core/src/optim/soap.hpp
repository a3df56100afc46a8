#pragma once

#include "growmlp/training.hpp"

namespace growmlp {

struct AdamRun {
  Objective objective = Objective::squared_error;
  Precision precision = Precision::mixed;
  size_t batch_rows = 0;
  size_t steps = 0;
  /// It rises to this, and then falls in a line to zero.
  double rate = 0;
  Random random{0};
  std::function<bool()> should_stop{};
};

/// Adam in the eigenvectors of each layer's gradients, which is known as SOAP. The rows must be in
/// random order, and no layer a cascade. The learner's loss is the mean of the last steps'. If a
/// step fails, so does that, and the weights stay as they were.
void descend_in_batches(const Workbench& bench, Learner& learner, const AdamRun& run);

}  // namespace growmlp
