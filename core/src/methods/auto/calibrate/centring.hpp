#pragma once

#include "methods/auto/calibrate/estimates.hpp"
#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

/// Moves the output biases of a regression and of the networks on its curve. A quantile then has
/// the right share of held-out rows below it, where training leaves it too near the middle. Under
/// an exponential link the predictions add up to the targets, where a blend of logarithms is short.
void centre(Model& model, const Plan& plan, const OutOfFold& judged);
/// The same for one network, if it predicts a quantile.
void centre_quantile(Model& model, const OutOfFold& judged);

}  // namespace growmlp::automatic
