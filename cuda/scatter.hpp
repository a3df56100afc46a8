#pragma once

#include "engine/activation.hpp"
#include "workspace.hpp"

namespace growmlp::cuda {

/// The first sum over rows, and the small solves that follow from it.
///
/// The sums are a matrix for each member. Its columns are the read-out's features, then any
/// candidate units. Its rows are their weighted products with each feature, with one, with each
/// coded target, and with themselves (candidates only).
struct Scatter {
  size_t features;
  size_t targets;
  size_t candidates = 0;
  /// The number of drop costs wanted.
  size_t drops = 0;

  GROWMLP_ANYWHERE size_t columns() const { return features + candidates; }
  GROWMLP_ANYWHERE size_t ones_row() const { return features; }
  GROWMLP_ANYWHERE size_t target_row(size_t target) const { return features + 1 + target; }
  GROWMLP_ANYWHERE size_t squares_row() const { return target_row(targets); }
  /// The right-hand sides: the targets', then one for each candidate or drop.
  GROWMLP_ANYWHERE size_t sides() const { return targets + candidates + drops; }
  size_t size() const { return (squares_row() + 1) * columns(); }
};

void need_scatter(const Scatter& scatter, Needs& needs);

/// Adds the tile to the kSums slot. The hidden states must be computed.
template <class Real>
void add_scatter(const Context<Real>& context, const Architecture& shape, const Scatter& scatter);

/// Puts the read-out in each member's weights, and in `results` after each target's criterion.
template <class Real>
void solve_readouts(const Context<Real>& context, const PlacedLayer& output, const Scatter& scatter,
                    const Lines& results);

/// Writes the gain of each candidate, or the cost of each drop, less the decay on its `units`.
void solve_probes(const Context<double>& context, const Scatter& scatter, const Lines& units,
                  const Lines& results);

}  // namespace growmlp::cuda
