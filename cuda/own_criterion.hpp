#pragma once

#include "evaluator.hpp"

namespace growmlp::cuda {

/// Engine::evaluate_criterion, always in float64. The small matrices go to the host between the two
/// sums.
void evaluate_own(Driver& driver, Evaluator& evaluator, const Architecture& shape,
                  const Request& request, std::span<Member> members,
                  const LayerCriterion& criterion);

}  // namespace growmlp::cuda
