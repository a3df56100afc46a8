// Small problems in one launch: a block takes a member through both sums and the solve, in shared
// memory. It serves one plain hidden layer under linear outputs.
#pragma once

#include <optional>

#include "engine/activation.hpp"
#include "workspace.hpp"

namespace growmlp::cuda {

struct FusedPlan {
  Activation activation;
  unsigned inputs;
  unsigned units;
  unsigned targets;
  unsigned tile_rows;
  size_t shared_bytes;

  // Shared memory holds the scatter in float64, then the weights and the tile's columns. Odd
  // strides keep neighbouring lines in different banks.
  GROWMLP_ANYWHERE unsigned scatter_stride() const { return units | 1U; }
  GROWMLP_ANYWHERE unsigned scatter_size() const {
    return (targets + 1 + units) * scatter_stride();
  }
  GROWMLP_ANYWHERE unsigned hidden_weights() const { return units * (1 + inputs); }
  GROWMLP_ANYWHERE unsigned weight_count() const {
    return hidden_weights() + targets * (1 + units);
  }
  GROWMLP_ANYWHERE unsigned column_stride() const { return tile_rows | 1U; }
  unsigned columns() const { return 1 + inputs + 2 * targets + 1 + units + 2; }
};

/// Empty if the network is of another kind, if a block would be slower than the libraries, or if
/// `most_bytes` of shared memory are too few.
std::optional<FusedPlan> plan_fused(const Architecture& shape, size_t rows, size_t real_bytes,
                                    size_t most_bytes);

/// Writes each member's two losses and gradient, which are `sums` numbers, and for the criterion
/// then each target's share of it and the read-out.
template <class Real>
void evaluate_fused(const Context<Real>& context, const FusedPlan& plan, const Request& request,
                    const Lines& results, size_t sums);

}  // namespace growmlp::cuda
