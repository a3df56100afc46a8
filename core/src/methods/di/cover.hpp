#pragma once

#include "engine/activation.hpp"
#include "growmlp/methods.hpp"

namespace growmlp::di {

/// The patterns as one layer sees them.
struct Patterns {
  /// The layer's inputs, and the targets D.
  const MemoryRows& rows;
  Activation activation;

  /// V, the activation's inverse of D.
  double aim(size_t row, size_t target) const {
    return right_inverse(activation, rows.targets_of(row)[target]);
  }
};

struct CoveringLayer {
  /// Units end to end, each a bias and weights.
  std::vector<double> units;
  /// False if the width cap ended the cover.
  bool complete;
};

/// Draws and solves blocks until their units cover every pattern, or `most_units` would be passed.
CoveringLayer cover_patterns(const Patterns& patterns, const DiMethod& method,
                             const Backend& backend, size_t most_units, Random random);

}  // namespace growmlp::di
