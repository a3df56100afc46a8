#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

/// Computes units that read what `layer` reads, from any weights into any columns.
void compute_units(const Context& context, const PlacedLayer& layer, const Lines& weights,
                   const Lines& states);
void compute_layer(const Context& context, const PlacedLayer& layer);
void compute_hidden(const Context& context, const Architecture& shape);

/// Adds the tile's gradient to `gradient`, given the loss's derivatives in the outputs' deltas.
void back_propagate(const Context& context, const Architecture& shape, const Request& request,
                    const Lines& gradient);

}  // namespace growmlp::cuda
