#pragma once

#include <chrono>

#include "automatic/split.hpp"
#include "automatic/trials.hpp"

namespace growmlp::automatic {

/// When the user wants the fit to end.
class Deadline {
 public:
  explicit Deadline(const AutomaticMethod& method) : method_(method) {}

  bool interrupted() const { return method_.interrupted && method_.interrupted(); }
  /// Whether this share of the time is spent.
  bool passed(double share) const {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    return interrupted() || spent.count() > share * method_.max_seconds.value_or(INFINITY);
  }

 private:
  const AutomaticMethod& method_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Trains and judges trials, all the folds of several in one batch. It decides how, not which.
class Workshop {
 public:
  Workshop(const Job& job, const Schema& schema, Split split, const Deadline& deadline);

  const Workbench& bench() const { return bench_; }
  /// The search must end, to leave time for the last training.
  bool out_of_time() const { return deadline_.passed(kSearchShare); }

  /// Untrained trials of these layers, one for each strength of decay.
  std::vector<Trial> start(const std::vector<Layer>& hidden, bool shortcuts,
                           std::span<const double> strengths) const;
  /// Brings the last hidden layer to this many units, trains, and judges.
  void advance(std::vector<Trial>& trials, size_t units);
  /// The trial's network, trained on all rows, and on a small table taught by these.
  Network finish(const Trial& trial, std::span<const Network* const> teachers);

 private:
  static constexpr double kSearchShare = 0.85;

  bool classifies() const { return schema_.task == Task::classify; }
  Penalties penalties(const Trial& trial, const Fold& fold) const;
  void add_units(std::vector<Learner>& lineages, size_t units, double noise);
  void train_for(const Workbench& bench, std::span<Learner> learners, Objective objective,
                 size_t evaluations, double noise);
  std::vector<Learner> as_classifiers(std::span<const Learner> lineages) const;

  const Job& job_;
  const Schema& schema_;
  Split split_;
  const Deadline& deadline_;
  double time_share_ = kSearchShare;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  std::vector<Fold> folds_;
  std::vector<Fold> plain_folds_;
};

}  // namespace growmlp::automatic
