// The forward pass of a pruned network, at a cost in proportion to the weights that exist.
#pragma once

#include "growmlp/network.hpp"
#include "growmlp/rows.hpp"

namespace growmlp {

/// Whether so many weights are pruned that skipping them beats a back end's dense products.
bool gains_from_sparsity(const Architecture& shape);

/// As Engine::forward, for a network with no radial layer. The thread count changes no result.
std::vector<double> sparse_forward(const RowSource& rows, const Network& network, size_t layer,
                                   size_t threads);

}  // namespace growmlp
