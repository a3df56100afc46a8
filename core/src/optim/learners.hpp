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

/// The criterion solves for the whole read-out, so under it the output layer's pruned weights exist
/// again.
void restore_solved_weights(std::span<Learner> learners, Objective objective);

/// The training loss for ranking, where a failure comes last.
inline double rank_of(const Losses& losses) { return losses.failed() ? INFINITY : losses.training; }

}  // namespace growmlp
