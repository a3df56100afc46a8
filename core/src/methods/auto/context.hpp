#pragma once

#include "methods/auto/limits.hpp"
#include "methods/auto/settings.hpp"
#include "methods/auto/training/checkpoint.hpp"
#include "methods/auto/training/deadline.hpp"

namespace growmlp::automatic {

/// Tells the user how far the fit has come, and notes whether time ran short on the way.
class ProgressLog {
 public:
  explicit ProgressLog(const Job& job) : job_(job) {}

  /// A network of this many units has been trained. `error` is the least held-out error so far.
  void report(size_t units, std::optional<double> error) const {
    job_.report({units, done_, job_.table.rows(), error});
  }
  /// A stage that ends after its deadline has left work undone.
  void end_stage(const Deadline& deadline) {
    done_ = std::max(done_, deadline.share());
    if (deadline.passed()) note_cut_short();
  }
  void note_cut_short() { cut_short_ = true; }
  bool was_cut_short() const { return cut_short_; }

 private:
  const Job& job_;
  double done_ = 0;
  bool cut_short_ = false;
};

/// What every stage is given. Stages pass their results to each other as values, never through it.
struct Context {
  const AutomaticMethod& method;
  const Job& job;
  const Settings& settings;
  Checkpoint& checkpoint;
  ProgressLog& progress;

  Limits limits() const { return {method, job.options.max_units}; }
  bool classifies() const { return job.schema.task == Task::classify; }
  Precision precision() const { return job.options.precision.value_or(Precision::mixed); }
  Random random(std::string_view purpose) const { return Random(job.options.seed).fork(purpose); }
};

}  // namespace growmlp::automatic
