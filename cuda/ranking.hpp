#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

void need_ranking(size_t per_member, Needs& needs);

/// Sorts each member's `per_member` gains, which lie end to end, and returns the best `keep` of
/// each, end to end on the device.
const RankedUnit* rank_candidates(const Context<double>& context, const double* gains,
                                  size_t per_member, size_t keep, Buffer& scratch);

}  // namespace growmlp::cuda
