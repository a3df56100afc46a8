#include <algorithm>
#include "engine/activation.hpp"

#include "methods/auto/pipeline.hpp"
#include "methods/auto/recalibration.hpp"
#include "methods/checks.hpp"

namespace growmlp {

void check(const AutomaticMethod& method, const Job& job) {
  require(method.max_parameters.value_or(job.rows.targets()) >= job.rows.targets(),
          "--max-parameters", "must allow a bias for each output");
  require_positive(method.max_seconds.value_or(1), "--max-time");
  require_not_negative(method.max_error.value_or(0), "--max-error");
  require_count(method.max_inputs.value_or(1), "--max-inputs");
  require(!method.balanced || job.schema.task == Task::classify, "--balanced", "needs classes");
  require(!method.groups || !method.validation, "--groups", "has no meaning with --validation");
  require(!method.teacher || (!method.groups && !method.validation), "A teacher",
          "may have seen every row, so --groups and --validation have no meaning with one");
  require(!method.order || (!method.groups && !method.validation && !method.teacher), "--order",
          "has no meaning with --groups, --validation or a teacher");
  require(!method.shuffle || (!method.order && !method.groups && !method.validation), "--shuffle",
          "has no meaning with --order, --groups or --validation");
  require(
      !method.teacher || (method.loss.value_or(Loss::squared) == Loss::squared && !method.exposure),
      "A teacher", "is imitated by the squared loss alone, with no --exposure");
  if (method.threshold) {
    const double* given = std::get_if<double>(&*method.threshold);
    require(job.schema.classes.size() == 2, "--threshold", "needs two classes");
    require(given == nullptr || (*given > 0 && *given < 1), "--threshold",
            "must be a probability between 0 and 1, f1 or balanced");
    require(given != nullptr || !method.teacher, "--threshold",
            "must be a probability with a teacher, which leaves no held-out rows to choose on");
  }
  require(method.activation != Activation::radial && method.activation != Activation::sign &&
              method.activation != Activation::linear,
          "--activation", "cannot be radial, sign or linear for --method auto");
  require(only_rises(method.activation.value_or(Activation::tanh)) ||
              std::ranges::none_of(job.schema.inputs, &Variable::has_direction),
          "--activation", "must be one that never falls, with --increasing or --decreasing");
}

Outcome run(const AutomaticMethod& method, const Job& job) {
  if (method.from) {
    Outcome outcome = automatic::recalibrate(method, job);
    outcome.estimates->validation = Validation::blocks;
    outcome.estimates->validation_reason = "--from holds out runs of the new rows";
    if (method.order) outcome.dependence.validation = Validation::later_rows;
    return outcome;
  }
  return automatic::run_pipeline(method, job,
                                 automatic::settings_for(method.effort, job.schema.outputs()));
}

}  // namespace growmlp
