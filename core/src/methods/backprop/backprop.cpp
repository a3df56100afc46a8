#include <fmt/format.h>

#include "methods/calibration.hpp"
#include "methods/checks.hpp"
#include "methods/job.hpp"

namespace growmlp {
namespace {

/// Classes are aimed at -1 and 1 through tanh, as in the papers. Regression has linear outputs.
Model random_model(const BackpropMethod& method, const Job& job) {
  std::vector<Layer> layers;
  layers.reserve(method.hidden.size());
  for (const size_t units : method.hidden) layers.push_back({units, method.activation});
  const bool classifies = job.schema.task == Task::classify;
  layers.push_back({job.rows.targets(), classifies ? Activation::tanh : Activation::linear});
  Model model{job.schema, Network(Architecture(job.rows.inputs(), layers))};
  Random random = Random(job.options.seed).fork("weights");
  for (double& weight : model.network.weights) {
    weight = random.uniform(-method.initial_range, method.initial_range);
  }
  return model;
}

}  // namespace

void check(const BackpropMethod& method, const Job& job) {
  require(!job.options.max_units, "--max-units", "has no meaning for --method backprop");
  require(!is_evolution(method.optimiser) && method.optimiser != Optimiser::levenberg_marquardt,
          "--optimiser", "must be momentum, bfgs or lbfgs for --method backprop");
  check_precision(job, method.optimiser != Optimiser::momentum);
  for (const size_t units : method.hidden) require_count(units, "--hidden");
  require(method.activation != Activation::sign, "--activation sign", "has no gradient");
  require_positive(method.initial_range, "--initial-range");
  require_not_negative(method.decay, "--decay");
  check_descent(method.descent);
  require(std::ranges::none_of(job.schema.inputs, &Variable::has_direction), "--method backprop",
          "would break the model's increasing or decreasing columns. Use the default method");
}

Outcome run(const BackpropMethod& method, const Job& job) {
  Model model = method.from ? *method.from : random_model(method, job);
  model.schema.column_marks = job.schema.column_marks;
  // These describe the fit that made the starting model, and not this one.
  model.curve.clear();
  model.residuals.clear();
  const auto engine = job.backend.load(job.rows, nullptr);
  const Workbench bench{job.rows, *engine, job.threads()};
  Fold fold = plain_fold(job.rows);
  Learner learner{model.network, &fold, {method.decay, method.decay}};
  Training training{.objective = job.schema.task == Task::regress ? loss_of(job.schema).objective
                                                                  : Objective::squared_error,
                    .optimiser = method.optimiser,
                    .evaluations = method.descent.epochs,
                    .tolerance = 1e-6,
                    .precision = job.options.precision.value_or(Precision::float64),
                    .rate = method.descent.rate,
                    .momentum = method.descent.momentum};

  const PlacedLayer& output = model.network.shape.output();
  const bool classifies = job.schema.task == Task::classify;
  const bool has_logits = classifies && output.activation == Activation::linear;
  if (has_logits) {
    training.objective = Objective::cross_entropy;
    for (double& weight : std::span(learner.network.weights).subspan(output.offset)) {
      weight *= model.inverse_temperature;
    }
  } else if (classifies) {
    fold.offsets.assign(output.units, 0.5);
    fold.scales.assign(output.units, 2);
  }

  job.report(output.first_signal - job.rows.inputs(), 0);
  const std::vector<double> start = learner.network.weights;
  train(bench, {&learner, 1}, training);
  const bool stuck = learner.network.weights == start && training.evaluations > 1;
  if (stuck && method.optimiser == Optimiser::momentum) {
    job.warn(fmt::format("Back-propagation never improved on its start. Try a --rate below {}.",
                         training.rate));
  }
  model.network = std::move(learner.network);
  model.inverse_temperature =
      classifies && !has_logits ? fit_inverse_temperature(job, model.network) : 1;
  return {std::move(model), stuck ? StopReason::no_training_gain : StopReason::training_ended};
}

}  // namespace growmlp
