// Distillation: small networks learn a teacher's answers, on real rows and synthetic ones.
#pragma once

#include "methods/auto/teacher/teacher.hpp"

namespace growmlp::automatic {

/// Trains students of many sizes. They come in lineages: each starts dense, and every later student
/// is pruned from the one before it, so that the smallest has had the longest training. Some may be
/// larger than the user allows. For a teacher that has no held-out loss, the first is a constant.
std::vector<Candidate> distil(const Context& context, const Plan& plan, const Teacher& teacher,
                              const Deadline& deadline);

}  // namespace growmlp::automatic
