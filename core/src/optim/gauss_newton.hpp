#pragma once

#include "growmlp/training.hpp"

namespace growmlp {

/// Levenberg-Marquardt steps for all learners at once, one for each of `training.evaluations`.
void follow_gauss_newton(const Workbench& bench, std::span<Learner> learners,
                         const Training& training);

}  // namespace growmlp
