#pragma once

#include <algorithm>
#include <cmath>

#include "growmlp/rows.hpp"

namespace growmlp {

/// Turns logits into the probabilities that they stand for, and returns the logarithm of the sum of
/// their exponentials. A single logit competes with an implied one of zero.
inline double to_probabilities(std::span<double> logits) {
  const bool binary = logits.size() == 1;
  const double top = binary ? std::max(logits[0], 0.0) : std::ranges::max(logits);
  double total = binary ? std::exp(-top) : 0;
  for (double& value : logits) total += value = std::exp(value - top);
  for (double& value : logits) value /= total;
  return top + std::log(total);
}

/// The squared error, or for classes the cross-entropy of logits, which become probabilities.
inline double row_loss(Task task, std::span<double> outputs, std::span<const double> targets) {
  double loss = 0;
  for (size_t c = 0; c < outputs.size(); ++c)
    loss += task == Task::regress ? std::pow(outputs[c] - targets[c], 2) : -targets[c] * outputs[c];
  return task == Task::regress ? loss : loss + to_probabilities(outputs);
}

}  // namespace growmlp
