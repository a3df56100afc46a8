#include <fmt/format.h>

#include <algorithm>

#include "engine/network.hpp"
#include "methods/calibration.hpp"
#include "methods/checks.hpp"
#include "methods/di/cover.hpp"
#include "methods/di/readout.hpp"
#include "methods/job.hpp"
#include "optim/learners.hpp"
#include "table/column_statistics.hpp"
#include "validation/parts.hpp"

namespace growmlp {
namespace {

/// On noise the cover needs a unit for every few patterns, so it must be capped.
constexpr size_t kDefaultUnitLimit = 256;
constexpr size_t kFewestPatterns = 2000;
// Targets keep clear of +-1, where the inverse of tanh would let a few patterns dominate the fit.
constexpr double kRegressionRange = 0.8;
constexpr double kClassCode = 0.9;
/// The leave-one-out read-out has weights so large that back-propagation diverges from it.
constexpr double kRidgeBeforeDescent = 1e-4;

Schema rescaled_schema(const DiMethod& method, const Job& job) {
  Schema schema = job.schema;
  if (schema.task == Task::classify) return schema;
  for (Variable& target : schema.targets) {
    const size_t column = job.table.find(target.name);
    const ColumnStatistics statistics = column_statistics(job.table, {&column, 1})[0];
    const double least = statistics.least;
    const double most = statistics.most;
    for (size_t row = 0; !method.scale_targets && (least <= -1 || most >= 1); ++row) {
      if (std::abs(job.table.number(column, row)) < 1) continue;
      throw InputError(fmt::format("{}: with --no-target-scaling, {} must lie between -1 and 1.",
                                   job.table.place(column, row), job.table.text(column, row)));
    }
    const double radius = (most - least) / 2;
    target.offset = method.scale_targets ? least + radius : 0;
    target.spread = method.scale_targets ? radius / kRegressionRange : 1;
  }
  return schema;
}

double coded(Task task, double target) {
  return task == Task::regress ? target : target > 0.5 ? kClassCode : -kClassCode;
}

/// The rows with the targets that a read-out aims at, before its activation.
class Aims final : public RowView {
 public:
  Aims(const RowSource& rows, Task task, Activation activation)
      : RowView(rows), task_(task), activation_(activation) {}

  void read(size_t first, size_t count, const RowTile& tile) const override {
    source().read(first, count, tile);
    for (size_t c = 0; c < targets(); ++c) {
      for (double& target : std::span(tile.targets + c * tile.stride, count))
        target = right_inverse(activation_, coded(task_, target));
    }
  }

 private:
  Task task_;
  Activation activation_;
};

/// Solves for the read-out on every row, by the normal equations, which one pass can sum.
void refit_readout(const DiMethod& method, const Job& job, Network& network) {
  constexpr double kRidge = 1e-9;
  const Aims rows(job.rows, job.schema.task, network.shape.output().activation);
  const auto engine = job.backend.load(rows, nullptr);
  const Fold fold = centred_fold(rows, Task::regress);
  const double ridge = method.ridge.value_or(method.finish ? kRidgeBeforeDescent : kRidge);
  Learner learner{with_output_activation(network, Activation::linear),
                  &fold,
                  {std::max(ridge, kLeastRidge), 0}};
  measure({rows, *engine}, {&learner, 1});
  if (learner.losses.failed()) {
    job.warn("The read-out is that of a sample: all rows gave no solution. Try a larger --ridge.");
    return;
  }
  network.weights = decoded(learner).weights;
}

/// The rows of one part, with classes as their code.
MemoryRows patterns_of(const MemoryRows& rows, Task task, bool held_out) {
  MemoryRows patterns(rows.inputs(), rows.targets());
  for (size_t row = 0; row < rows.rows(); ++row) {
    if ((rows.part_of(row) == kHeldOutPart) != held_out) continue;
    std::vector<double> targets(rows.targets_of(row).begin(), rows.targets_of(row).end());
    for (double& target : targets) target = coded(task, target);
    patterns.add(rows.inputs_of(row), targets);
  }
  return patterns;
}

class Identification {
 public:
  Identification(const DiMethod& method, const Job& job, const MemoryRows& rows)
      : method_(method),
        job_(job),
        patterns_(patterns_of(rows, job.schema.task, false)),
        held_out_(patterns_of(rows, job.schema.task, true)),
        engine_(job.backend.load(patterns_, nullptr)) {}

  std::pair<Network, StopReason> run() {
    const bool linear = method_.linear_output || method_.activation != Activation::tanh;
    const Layer output{patterns_.targets(), linear ? Activation::linear : Activation::tanh, false,
                       method_.shortcuts};
    Network network(Architecture(patterns_.inputs(), {output}));
    Network best = network;
    double least_held_out = INFINITY;
    std::optional<StopReason> reason;
    while (!reason) {
      fit_readout(network, method_.ridge);
      const double held_out = held_out_.rows() == 0 ? 0 : squared_errors(network, held_out_);
      if (held_out <= least_held_out) std::tie(best, least_held_out) = std::tie(network, held_out);
      if (squared_errors(network, patterns_) <= method_.error_goal) {
        reason = StopReason::goal_reached;
      } else if (network.shape.hidden().size() == method_.max_layers) {
        reason = capped_ ? StopReason::unit_limit : StopReason::layer_limit;
      } else {
        network = with_covering_layer(network);
      }
    }
    if (best.shape != network.shape) reason = StopReason::no_held_out_gain;
    if (method_.keep_units && !best.shape.hidden().empty()) eliminate(best, *method_.keep_units);
    if (method_.finish && job_.schema.task == Task::regress) {
      fit_readout(best, method_.ridge.value_or(kRidgeBeforeDescent));
    }
    return {std::move(best), *reason};
  }

 private:
  /// The signals from `first` up to the outputs, with the targets before `activation`.
  MemoryRows signals_from(const Network& network, size_t first, Activation activation) const {
    const Architecture& shape = network.shape;
    std::vector<std::vector<double>> states;
    for (size_t layer = 0; layer < shape.hidden().size(); ++layer) {
      states.push_back(engine_->forward(network, layer));
    }
    MemoryRows rows(shape.output().first_signal - first, patterns_.targets());
    std::vector<double> signals;
    std::vector<double> aims(patterns_.targets());
    for (size_t row = 0; row < patterns_.rows(); ++row) {
      signals.assign(patterns_.inputs_of(row).begin(), patterns_.inputs_of(row).end());
      for (size_t layer = 0; layer < states.size(); ++layer) {
        const size_t units = shape.hidden()[layer].units;
        const double* own = states[layer].data() + row * units;
        signals.insert(signals.end(), own, own + units);
      }
      for (size_t c = 0; c < aims.size(); ++c) {
        aims[c] = right_inverse(activation, patterns_.targets_of(row)[c]);
      }
      rows.add(std::span(signals).subspan(first), aims);
    }
    return rows;
  }

  di::Readout readout_of(const Network& network) const {
    const PlacedLayer& output = network.shape.output();
    return di::Readout(signals_from(network, output.first_read, output.activation));
  }

  void fit_readout(Network& network, std::optional<double> ridge) const {
    const di::Readout readout = readout_of(network);
    std::ranges::copy(readout.solve(ridge ? *ridge : readout.best_ridge()),
                      &network.weights[network.shape.output().offset]);
  }

  double squared_errors(const Network& network, const MemoryRows& rows) const {
    const Fold fold = plain_fold(rows);
    Learner learner{network, &fold, {0, 0}};
    const auto engine = job_.backend.load(rows, nullptr);
    measure({rows, *engine}, {&learner, 1}, Objective::squared_error);
    return learner.losses.training * fold.training_weight;
  }

  Network with_covering_layer(const Network& below) {
    const size_t depth = below.shape.hidden().size();
    const size_t limit = job_.options.max_units.value_or(kDefaultUnitLimit);
    const size_t first = depth == 0 ? 0 : below.shape.hidden().back().first_signal;
    const MemoryRows inputs = signals_from(below, first, Activation::linear);
    const auto [units, complete] =
        di::cover_patterns({inputs, method_.activation}, method_, job_.backend, limit,
                           Random(job_.options.seed).fork("blocks").fork(depth));
    if (!complete) {
      capped_ = true;
      job_.warn(
          fmt::format("Layer {} reached the limit of {} units before it covered every row. "
                      "Raise --tolerance or --max-units.",
                      depth + 1, limit));
    }
    const size_t count = units.size() / (inputs.inputs() + 1);
    Network network = with_layer(below, {count, method_.activation});
    std::ranges::copy(units, &network.weights[network.shape.hidden().back().offset]);
    job_.report(count, static_cast<double>(depth + 1) / static_cast<double>(method_.max_layers));
    return network;
  }

  void eliminate(Network& network, size_t keep) const {
    const size_t first =
        network.shape.hidden().back().first_signal - network.shape.output().first_read;
    for (const size_t unit : readout_of(network).eliminate(first, keep)) {
      network = without_unit(network, unit);
    }
    fit_readout(network, method_.ridge);
  }

  const DiMethod& method_;
  const Job& job_;
  MemoryRows patterns_;
  MemoryRows held_out_;
  std::unique_ptr<Engine> engine_;
  bool capped_ = false;
};

}  // namespace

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

Outcome run(const DiMethod& method, const Job& job) {
  const Schema schema = rescaled_schema(method, job);
  const TableRows rows(schema, job.table);
  const Job rescaled{job.table, schema, rows, job.backend, job.options, job.cluster};
  // A read-out's factorisation holds several copies of every pattern's states.
  const size_t pattern_bytes =
      4 * sizeof(double) * (rows.inputs() + job.options.max_units.value_or(kDefaultUnitLimit));
  const Sample sample =
      job.sample(std::max(job.options.hardware.memory_budget() / pattern_bytes, kFewestPatterns));
  const MemoryRows split =
      hold_out(encode(schema, sample.table), schema.task, method.validation_share,
               Random(job.options.seed).fork("parts"));
  auto [network, reason] = Identification(method, job, split).run();
  if (split.rows() < rows.rows()) refit_readout(method, rescaled, network);
  Model model{schema, std::move(network)};
  if (schema.task == Task::classify)
    model.inverse_temperature = fit_inverse_temperature(rescaled, model.network);
  if (method.finish)
    model = run(BackpropMethod{.from = model, .descent = *method.finish}, rescaled).model;
  return {std::move(model), reason};
}

}  // namespace growmlp
