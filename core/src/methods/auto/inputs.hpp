#pragma once

#include "methods/auto/trainer.hpp"

namespace growmlp::automatic {

/// The job's schema with only the `keep` columns that a small network misses most.
Schema most_useful_inputs(Trainer& trainer, const Sample& sample, size_t keep);

}  // namespace growmlp::automatic
