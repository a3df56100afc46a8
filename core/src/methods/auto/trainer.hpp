#pragma once

#include "methods/auto/checkpoint.hpp"
#include "optim/soap.hpp"

namespace growmlp::automatic {

// By the share of a target's variance that is left: under the first, float32 and its ridge hold a
// fit back; under the second, Levenberg-Marquardt is worth its cost.
inline constexpr double kLowNoise = 0.02;
inline constexpr double kNoiseless = 1e-3;

/// The criterion, unless the read-out has so many inputs that a search for it is cheaper.
inline Objective objective_for(const Architecture& shape) {
  constexpr size_t kMostSolved = 600;
  return shape.output().reads() <= kMostSolved ? Objective::criterion : Objective::squared_error;
}

/// Runs each training of one default fit: by a suitable optimiser, within the time, and only once.
class Trainer {
 public:
  Trainer(const AutomaticMethod& method, const Job& job)
      : method_(method), job_(job), checkpoint_(method, job) {}

  const AutomaticMethod& method() const { return method_; }
  const Job& job() const { return job_; }

  /// From now on, time is out once this share of it is spent.
  void allow(double share) { share_ = share; }
  bool out_of_time() const;
  bool interrupted() const { return method_.interrupted && method_.interrupted(); }

  /// `noise` is the share of a target's variance that is likely to be left.
  void train(const Workbench& bench, std::span<Learner> learners, Objective objective,
             size_t evaluations, double noise);
  /// Sets the run's objective, precision and time limit.
  void descend(const Workbench& bench, Learner& learner, AdamRun run);
  void write_checkpoint() { checkpoint_.write(); }

 private:
  const AutomaticMethod& method_;
  const Job& job_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double share_ = 1;
  /// A training that was cut short, and all after it, are not what an unbroken fit would do.
  mutable bool hurried_ = false;
  Checkpoint checkpoint_;
};

}  // namespace growmlp::automatic
