// Makes a trained network smaller, by its weights, knots and curves that matter least.
#pragma once

#include "features/knots.hpp"
#include "growmlp/population.hpp"

namespace growmlp {

/// The weights, biases, knots and heights that can affect an output.
size_t live_parameters(const CurvedNetwork& network);

/// Masks the least salient weights, until at most `budget` parameters are live or no weight is.
void prune_weights(CurvedNetwork& network, std::span<const double> saliency, size_t budget);

/// Masks the weights that read an input with no flag, or a curve of one.
void keep_inputs(CurvedNetwork& network, const std::vector<bool>& inputs);

/// Takes the curves' share of a cut to `budget` parameters: removes the knots and curves that cost
/// less for each parameter than the weights that would stay. Those are left for `prune_weights`.
void prune_curves(CurvedNetwork& network, std::span<const double> saliency, size_t budget,
                  const InputDistributions& distributions);

/// The same function, without the units and curves that cannot affect an output. A unit that reads
/// nothing is folded into the biases that follow it.
CurvedNetwork compacted(const CurvedNetwork& network);

}  // namespace growmlp
