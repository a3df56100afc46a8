#include <fmt/format.h>

#include <algorithm>

#include "methods/job.hpp"

namespace growmlp {
namespace {

/// Far above any use, and low enough for a GPU's grid and for any product of counts.
constexpr size_t kMostOfAnything = 50000;

void require(bool condition, std::string_view option, std::string_view rule) {
  if (!condition) throw InputError(fmt::format("{} {}.", option, rule));
}

void require_count(size_t count, std::string_view option, size_t least = 1) {
  require(count >= least && count <= kMostOfAnything, option,
          fmt::format("must be from {} to {}", least, kMostOfAnything));
}

void require_not_negative(double value, std::string_view option) {
  require(value >= 0 && std::isfinite(value), option, "must be zero or more");
}

void require_positive(double value, std::string_view option) {
  require(value > 0 && std::isfinite(value), option, "must be above zero");
}

void require_share(double share, const Job& job) {
  const double held_out = share * static_cast<double>(job.rows.rows());
  require(share < 1 && held_out >= 1, "--validation-share",
          "must be below 1, and hold out at least one row");
}

void check_descent(const Descent& descent) {
  require_positive(descent.rate, "--rate");
  require(descent.momentum >= 0 && descent.momentum < 1, "--momentum", "must be in [0, 1)");
}

bool is_evolution(Optimiser optimiser) {
  return optimiser == Optimiser::evolution || optimiser == Optimiser::batched_evolution;
}

void check_precision(const Job& job, bool is_quasi_newton) {
  require(is_quasi_newton || job.options.precision != Precision::mixed, "--precision mixed",
          "is for searches by bfgs or lbfgs");
}

}  // namespace

void check(const AutomaticMethod& method, const Job& job) {
  require(method.max_parameters.value_or(job.rows.targets()) >= job.rows.targets(),
          "--max-parameters", "must allow a bias for each output");
  require_positive(method.max_seconds.value_or(1), "--max-time");
  require_count(method.max_inputs.value_or(1), "--max-inputs");
  require(!method.balanced || job.schema.task == Task::classify, "--balanced", "needs classes");
  require(!method.groups || !method.validation, "--groups", "has no meaning with --validation");
}

void check(const IroMethod& method, const Job& job) {
  const bool classifies = job.schema.task == Task::classify;
  require(job.options.max_units != 0, "--max-units", "must be 1 or more for --method iro");
  const bool marquardt = method.optimiser == Optimiser::levenberg_marquardt;
  check_precision(job, !is_evolution(method.optimiser) && !marquardt);
  require(!marquardt || (!method.cascade && !method.free_outputs && method.max_layers == 1 &&
                         method.activation != Activation::radial &&
                         method.update == IroMethod::Update::whole_layer),
          "--optimiser levenberg-marquardt",
          "needs one plain layer, trained whole on the criterion");
  require_count(method.max_layers, "--max-layers");
  require_count(method.layer_units.value_or(1), "--layer-units");
  require_count(method.start_units, "--start-units");
  require_count(method.candidates.count, "--candidates");
  require_count(method.rivals, "--rivals");
  require_count(method.lineages, "--lineages");
  require_count(method.sweeps, "--sweeps");
  require_count(method.population, "--population", 2);
  require_count(method.patience, "--patience");
  require_count(method.prune_trials, "--prune-trials");
  require(method.rivals <= method.candidates.count, "--rivals", "cannot exceed --candidates");
  require_positive(method.candidates.shortest, "--shortest");
  require_positive(method.candidates.longest, "--longest");
  require(method.candidates.shortest <= method.candidates.longest, "--shortest",
          "cannot exceed --longest");
  require_not_negative(method.decay, "--decay");
  require_not_negative(method.min_gain, "--min-gain");
  require_not_negative(method.prune_tolerance, "--prune-tolerance");
  require_positive(method.goal.value_or(1), "--goal");
  if (method.stop_on == IroMethod::StopOn::validation) require_share(method.validation_share, job);
  require(method.optimiser != Optimiser::momentum, "--optimiser momentum",
          "is for --method backprop");
  require(method.activation != Activation::sign || is_evolution(method.optimiser),
          "--activation sign", "has no gradient, so it needs an evolutionary --optimiser");
  if (method.start == IroMethod::Start::discriminant) {
    require(classifies, "--start discriminant", "needs classes");
    require(method.activation != Activation::radial, "--start discriminant",
            "gives directions, which radial units lack");
  }
  require(classifies || method.read_out == IroMethod::ReadOut::least_squares,
          "--read-out nearest-mean", "needs classes");
  require(!method.free_outputs || method.read_out == IroMethod::ReadOut::least_squares,
          "--read-out nearest-mean", "would discard --free-outputs");
}

void check(const DiMethod& method, const Job& job) {
  require(method.activation != Activation::radial && method.activation != Activation::linear,
          "--activation", "cannot be radial or linear for --method di");
  require(job.options.max_units.value_or(job.rows.targets()) >= job.rows.targets(), "--max-units",
          "must allow one unit for each output");
  check_precision(job, false);
  require_count(method.max_layers, "--max-layers", 0);
  require_count(method.candidates, "--candidates");
  require_count(method.keep_units.value_or(1), "--keep-units");
  require(!method.keep_units || method.max_layers > 0, "--keep-units", "needs a hidden layer");
  require(method.candidates == 1 || method.blocks != DiMethod::Blocks::file_order, "--candidates",
          "would all be the same with --blocks file-order");
  require_positive(method.tolerance, "--tolerance");
  require_not_negative(method.error_goal, "--error-goal");
  require_not_negative(method.ridge.value_or(0), "--ridge");
  if (method.validation_share != 0) require_share(method.validation_share, job);
  require(method.scale_targets || job.schema.task == Task::regress, "--no-target-scaling",
          "is for regression");
  if (method.finish) check_descent(*method.finish);
}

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
}

}  // namespace growmlp
