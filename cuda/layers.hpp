#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

/// Copies resident rows, whose padding may differ.
void narrow_rows(const Stream& stream, const Batch<double>& from, const Batch<float>& to);

/// Brings the float32 copy of the weights up to date with the records.
void narrow_weights(const Context<float>& context);
inline void narrow_weights(const Context<double>& /*context*/) {}

/// Computes units that read what `layer` reads, from any weights into any columns.
template <class Real>
void compute_units(const Context<Real>& context, const PlacedLayer& layer,
                   const LinesOf<Real>& weights, const LinesOf<Real>& states);
template <class Real>
void compute_layer(const Context<Real>& context, const PlacedLayer& layer);
template <class Real>
void compute_hidden(const Context<Real>& context, const Architecture& shape);

/// From the mixing of a CriterionPull. The hidden states must be computed.
void set_output_deltas(const Context<double>& context, const Architecture& shape,
                       const Lines& mixing);

/// Adds the tile's gradient to `gradient`, given the loss's derivatives in the outputs' deltas.
template <class Real>
void back_propagate(const Context<Real>& context, const Architecture& shape, const Request& request,
                    const Lines& gradient);

}  // namespace growmlp::cuda
