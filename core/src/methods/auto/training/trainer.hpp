// Runs the default fit's trainings: by a deadline, and only once across restarts.
#pragma once

#include "growmlp/population.hpp"
#include "methods/auto/context.hpp"

namespace growmlp::automatic {

/// A second-order search on all the rows at once.
struct FullBatch {
  Objective objective = Objective::criterion;
  size_t evaluations = 0;
  /// The share of a target's variance that is likely left.
  double noise = 1;
  /// Levenberg-Marquardt on every layer together, in place of a quasi-Newton search.
  bool all_layers_by_marquardt = false;
};

void train(const Context& context, const Deadline& deadline, const Workbench& bench,
           std::span<Learner> learners, const FullBatch& search);

/// How a population gets its rows, and what happens between the back end's calls.
struct Minibatches {
  /// Asked before each call.
  std::function<Engine&()> engine;
  /// Zero if the results do not depend on it.
  size_t steps_per_call = 0;
  /// Called after each call. It may prune the members, and their saliency is then kept.
  std::function<void()> prune{};
};

/// Under a time limit, the members' schedules are shortened to end by the deadline.
void train(const Context& context, const Deadline& deadline, std::span<Trainee> members,
           const Minibatches& batches);

/// Calls `training` here, and `other` beside it if there is a thread to spare. That one may not use
/// the back end. It gets a number of threads, and a function that says when to stop.
void beside_training(const Context& context, const Deadline& deadline,
                     const std::function<void()>& training,
                     const std::function<void(size_t, const std::function<bool()>&)>& other);

}  // namespace growmlp::automatic
