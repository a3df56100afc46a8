#include "methods/auto/trainer.hpp"

namespace growmlp::automatic {
namespace {

/// BFGS converges further than L-BFGS, but its step costs the square of the weight count.
constexpr size_t kMostBfgsWeights = 400;
constexpr size_t kMostMarquardtWeights = 1000;
constexpr size_t kMostMarquardtWork = 1'000'000'000;

}  // namespace

bool Trainer::out_of_time() const {
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
  bool late = interrupted() || spent.count() > share_ * method_.max_seconds.value_or(INFINITY);
  // Clocks differ, and all must stop at the same step.
  if (job_.cluster != nullptr && (method_.max_seconds || method_.interrupted))
    late = job_.cluster->any(late);
  hurried_ = hurried_ || late;
  return late;
}

void Trainer::train(const Workbench& bench, std::span<Learner> learners, Objective objective,
                    size_t evaluations, double noise) {
  if (!hurried_ && checkpoint_.recall(bench.rows.rows(), learners)) return;
  const Architecture& shape = learners[0].network.shape;
  const size_t weights = shape.output().offset;
  const bool whole_matrix = job_.schema.task == Task::regress &&
                            objective == Objective::criterion && weights <= kMostBfgsWeights;
  Training training{.objective = objective,
                    .optimiser = whole_matrix ? Optimiser::bfgs : Optimiser::lbfgs,
                    .evaluations = evaluations,
                    .tolerance = 2e-3,
                    .precision = job_.options.precision.value_or(
                        noise < kLowNoise ? Precision::float64 : Precision::mixed),
                    .should_stop = [this] { return out_of_time(); }};
  growmlp::train(bench, learners, training);
  if (noise < kNoiseless && shape.hidden().size() == 1 && weights > 0 &&
      weights <= kMostMarquardtWeights &&
      bench.rows.rows() * weights * weights <= kMostMarquardtWork) {
    training.optimiser = Optimiser::levenberg_marquardt;
    training.evaluations = evaluations / 6;
    training.tolerance = 1e-2;
    growmlp::train(bench, learners, training);
  }
  if (!hurried_) checkpoint_.record(bench.rows.rows(), learners);
}

void Trainer::descend(const Workbench& bench, Learner& learner, AdamRun run) {
  if (!hurried_ && checkpoint_.recall(bench.rows.rows(), {&learner, 1})) return;
  run.objective =
      job_.schema.task == Task::classify ? Objective::cross_entropy : Objective::squared_error;
  run.precision = job_.options.precision.value_or(Precision::mixed);
  run.should_stop = [this] { return out_of_time(); };
  descend_in_batches(bench, learner, run);
  if (!hurried_) checkpoint_.record(bench.rows.rows(), {&learner, 1});
}

}  // namespace growmlp::automatic
