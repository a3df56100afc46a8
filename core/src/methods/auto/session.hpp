#pragma once

#include "growmlp/population.hpp"
#include "methods/auto/checkpoint.hpp"
#include "methods/auto/settings.hpp"
#include "methods/auto/size_limit.hpp"

namespace growmlp::automatic {

/// How a population gets its rows, and what happens between the back end's calls.
struct Course {
  /// Asked before each call.
  std::function<Engine&()> engine;
  /// Zero if the results do not depend on it.
  size_t steps_per_call = 0;
  /// Called after each call. It may prune the members, and their saliency is then kept.
  std::function<void()> prune{};
};

/// Runs the trainings of one default fit: within the time limit, and only once across restarts.
class Session {
 public:
  Session(const AutomaticMethod& method, const Job& job, const Settings& settings)
      : method_(method), job_(job), settings_(settings), checkpoint_(method, job) {}

  const AutomaticMethod& method() const { return method_; }
  SizeLimit size_limit() const { return SizeLimit(method_); }
  const Job& job() const { return job_; }
  const Settings& settings() const { return settings_; }
  bool classifies() const { return job_.schema.task == Task::classify; }
  /// Whether the user's limit on units is too tight for a teacher with hidden layers to be of use.
  bool has_few_units() const {
    return job_.options.max_units.value_or(SIZE_MAX) < settings_.students.fewest_units;
  }
  Precision precision() const { return job_.options.precision.value_or(Precision::mixed); }
  Random random(std::string_view purpose) const { return Random(job_.options.seed).fork(purpose); }
  /// Whether the checkpoint comes from a release whose default fit was growth alone.
  bool resumes_growth() const;

  /// Tells the user of a network of this many units, and the least held-out error so far.
  void report(size_t units, std::optional<double> error) const;

  /// From now on, time is out once this share of the limit is spent.
  void allow(double share) { share_ = share; }
  bool out_of_time();
  /// Why the search was cut short, if it was.
  std::optional<StopReason> early_end() const;

  /// By a second-order search. `noise` is the share of a target's variance that is likely left.
  void train(const Workbench& bench, std::span<Learner> learners, Objective objective,
             size_t evaluations, double noise);
  /// In minibatches. Under a time limit, schedules are shortened to end within it.
  void train(std::span<Trainee> members, const Course& course);

  void write_checkpoint() { checkpoint_.write(); }

 private:
  void optimise(const Workbench& bench, std::span<Learner> learners, Objective objective,
                size_t evaluations, double noise);
  double seconds_left() const;
  void shorten_to_fit(std::span<Trainee> members, double seconds_per_work);
  /// Each training has a key, from its place in the fit and the numbers that it starts from,
  /// and the answers of any teacher.
  std::string next_key(std::span<const std::vector<double>> starts,
                       std::span<const double> lessons = {});
  const Checkpoint::Step* recall(const std::string& key,
                                 std::span<const std::vector<double>> starts) const;
  bool recall_unkeyed(const Workbench& bench, std::span<Learner> learners, Objective objective);

  const AutomaticMethod& method_;
  const Job& job_;
  const Settings& settings_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double share_ = 1;
  /// A training that was cut short, and all after it, are not what an unbroken fit would do.
  bool hurried_ = false;
  Checkpoint checkpoint_;
  size_t trainings_ = 0;
  /// Which steps without a key have been recalled.
  std::vector<bool> reused_;
};

/// Growth stops at two layers. A deeper network is a narrow stack for a small, smooth table, which
/// Levenberg-Marquardt trains whole.
inline bool is_smooth_stack(const Architecture& shape) { return shape.hidden().size() > 2; }

}  // namespace growmlp::automatic
