#pragma once

#include "growmlp/backend.hpp"

namespace growmlp::bench {

/// Registers train/BACKEND/plain|preconditioned/SHAPE, if the back end offers minibatch training.
/// An item is one member's step.
void add_training_benchmarks(const Backend& backend);

}  // namespace growmlp::bench
