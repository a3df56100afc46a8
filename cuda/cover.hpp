#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

/// Solves each member's equations, which it destroys, into the weights of `layer`.
void solve_blocks(const Context<double>& context, const Lines& equations, const PlacedLayer& layer);

/// Writes 1 for each row of the tile that is unmarked and whose targets `layer` matches, else 0.
void match_rows(const Context<double>& context, const PlacedLayer& layer,
                const std::uint8_t* unmarked, double tolerance, const Lines& matches);

}  // namespace growmlp::cuda
