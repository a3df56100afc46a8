#pragma once

#include "growmlp/training.hpp"

namespace growmlp {

/// Levenberg-Marquardt on every weight of a plain stack with linear outputs, for the squared error
/// on the learner's fold. Each step is a ridge regression on the rows of the Jacobian, which the
/// back end solves as it does a read-out. That costs the rows times the square of the weight count,
/// so it suits only small tables. The penalties, which must be above zero, also hold the biases.
void follow_deep_gauss_newton(const Backend& backend, const RowSource& rows, Learner& learner,
                              size_t steps, Precision precision,
                              const std::function<bool()>& should_stop);

}  // namespace growmlp
