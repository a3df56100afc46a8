#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

/// Adds the tile's share of `Engine::derivative_moments`. The hidden states must be computed.
void add_moments(const Context<double>& context, const Architecture& shape, const Lines& moments);

}  // namespace growmlp::cuda
