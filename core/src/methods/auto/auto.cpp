#include "methods/auto/search.hpp"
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
  require(method.activation != Activation::radial && method.activation != Activation::sign &&
              method.activation != Activation::linear,
          "--activation", "must be tanh, relu, smooth-relu or hard-tanh for --method auto");
}

Outcome run(const AutomaticMethod& method, const Job& job) {
  automatic::Settings settings = automatic::settings_for(method.effort);
  settings.together = job.backend.accelerator_bytes() > 0;
  return automatic::search(method, job, settings);
}

}  // namespace growmlp
