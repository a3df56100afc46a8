#pragma once

#include "methods/job.hpp"

namespace growmlp {

/// Temperature scaling: the inverse temperature that turns class scores into the logits of least
/// log loss. A model saves it as `sharpness`.
double fit_inverse_temperature(const Job& job, const Network& network);

}  // namespace growmlp
