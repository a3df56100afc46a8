#pragma once

#include "growmlp/training.hpp"

namespace growmlp {

/// The architecture that the learners share. Throws std::invalid_argument if they do not.
const Architecture& shared_shape(std::span<const Learner> learners);

inline Member member_of(Learner& learner) {
  return {learner.network.weights, learner.fold, learner.penalties};
}

/// Members for the operations that only read the weights.
std::vector<Member> members_to_read(std::span<const Learner> learners);

/// The positions of the weights that a training may change.
std::vector<size_t> free_weights(const Architecture& shape, const Training& training);

/// The training loss for ranking, where a failure comes last.
inline double rank_of(const Losses& losses) { return losses.failed() ? INFINITY : losses.training; }

}  // namespace growmlp
