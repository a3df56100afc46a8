// The networks that only a large table can train.
#pragma once

#include "growmlp/network.hpp"
#include "growmlp/random.hpp"

namespace growmlp::automatic {

/// Three hidden layers: one of `width` units, and two of half as many.
Architecture deep_shape(size_t inputs, size_t width, Activation activation, size_t outputs);

Network with_random_weights(const Architecture& shape, Random random);

}  // namespace growmlp::automatic
