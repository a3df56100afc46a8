#include "methods/auto/recalibration.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/losses.hpp"
#include "engine/tile_reader.hpp"
#include "features/encoding.hpp"
#include "methods/auto/calibrate/centring.hpp"
#include "methods/auto/calibrate/estimates.hpp"
#include "methods/checks.hpp"
#include "trust/intervals.hpp"
#include "trust/monotone.hpp"
#include "trust/signals.hpp"
#include "validation/held_out.hpp"
#include "validation/split.hpp"

namespace growmlp::automatic {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// New rows are often a run in time, so each fold holds out a run.
constexpr Index kRuns = 4;
/// How strongly the weights are held to the old ones, from the strongest. The first moves only the
/// biases.
constexpr std::array kAnchors{HUGE_VAL, 10.0, 1.0, 0.1, 0.01};
/// The change must win by so many standard errors, over the runs.
constexpr double kLeastEvidence = 2;
constexpr size_t kMostRecalibrationRows = 20'000;

/// What the output layer reads on the new rows, and what it should give.
class ReadOutProblem {
 public:
  ReadOutProblem(const Model& model, const Part& part)
      : model_(model), layer_(model.network.shape.output()) {
    const auto rows = static_cast<Index>(part.table.rows());
    reads_.setOnes(static_cast<Index>(layer_.width), rows);
    truths_.resize(static_cast<Index>(layer_.units), rows);
    weights_.resize(rows);
    for_each_signals(model, part.table, [&](size_t row, std::span<const double> signals) {
      std::copy_n(signals.data() + layer_.first_read, layer_.reads(),
                  reads_.col(static_cast<Index>(row)).data() + 1);
    });
    Index row = 0;
    for_each_row(rows_with_gaps(model.schema, {&part, 1}),
                 [&](auto, auto targets, double weight, size_t) {
                   std::ranges::copy(targets, truths_.col(row).data());
                   weights_[row++] = weight;
                 });
  }

  Index rows() const { return weights_.size(); }
  Index run_start(Index run) const { return rows() * run / kRuns; }
  /// A column for each output.
  MatrixXd old() const {
    return Eigen::Map<const MatrixXd>(&model_.network.weights[layer_.offset], reads_.rows(),
                                      truths_.rows());
  }
  /// Logits or scaled targets, a column for each row.
  MatrixXd outputs(const MatrixXd& read_out) const {
    return model_.inverse_temperature * read_out.transpose().lazyProduct(reads_);
  }

  /// Without the rows of one run, or with all if that is past the last.
  MatrixXd refit(double anchor, Index held_out) const {
    VectorXd weights = weights_;
    if (held_out < kRuns)
      weights.segment(run_start(held_out), run_start(held_out + 1) - run_start(held_out)).setZero();
    weights /= weights.sum();
    if (model_.schema.task == Task::classify) return refit_classes(anchor, weights);
    MatrixXd read_out = old();
    for (Index c = 0; c < read_out.cols(); ++c) {
      with_formula(loss_of(model_.schema).objective, [&]<class Formula>(Formula formula) {
        if constexpr (!std::is_same_v<Formula, CrossEntropy>) {
          read_out.col(c) += change_of_target(
              formula, c, anchor, truths_.row(c).transpose().array().isNaN().select(0, weights));
        }
      });
    }
    return read_out;
  }

  std::vector<double> out_of_fold(double anchor) const {
    MatrixXd all(truths_.rows(), rows());
    for (Index run = 0; run < kRuns; ++run) {
      const Index count = run_start(run + 1) - run_start(run);
      all.middleCols(run_start(run), count) =
          outputs(refit(anchor, run)).middleCols(run_start(run), count);
    }
    return {all.data(), all.data() + all.size()};
  }

  Model model_with(const MatrixXd& read_out) const {
    Model model = model_;
    for (Index i = 0; i < read_out.size(); ++i) {
      if (model.network.shape.has_weight(layer_.offset + i))
        model.network.weights[layer_.offset + i] = read_out(i);
    }
    return model;
  }

 private:
  MatrixXd moments_of(const VectorXd& weights) const {
    const MatrixXd weighted = reads_ * weights.asDiagonal();
    return weighted.lazyProduct(reads_.transpose());
  }

  /// How strongly each weight of an output is held to its old value.
  VectorXd ridges_of(Index output, double anchor, const MatrixXd& moments) const {
    constexpr double kFixed = 1e30;
    // A signal that hardly varies on the new rows must not be free to stand in for the bias.
    const VectorXd spreads = moments.diagonal() - moments.col(0).cwiseAbs2() / moments(0, 0);
    const double hold = std::min(anchor * (spreads.mean() + 1e-3), kFixed);
    VectorXd ridges = VectorXd::Zero(reads_.rows());
    for (Index k = 1; k < ridges.size(); ++k)
      ridges[k] = model_.network.shape.has_weight(layer_.row(output) + k) ? hold : kFixed;
    return ridges;
  }

  /// It repeats steps under Böhning's bound on the curvature, which need no line search.
  MatrixXd refit_classes(double anchor, const VectorXd& weights) const {
    constexpr int kSteps = 30;
    const double curvature = model_.inverse_temperature / 2;
    const MatrixXd weighted = reads_ * weights.asDiagonal();
    const MatrixXd moments = moments_of(weights);
    std::vector<Eigen::LLT<MatrixXd>> solvers;
    MatrixXd ridges(reads_.rows(), truths_.rows());
    for (Index c = 0; c < ridges.cols(); ++c) {
      ridges.col(c) = ridges_of(c, anchor, moments);
      solvers.emplace_back(curvature * (moments + MatrixXd(ridges.col(c).asDiagonal())));
    }
    MatrixXd change = MatrixXd::Zero(ridges.rows(), ridges.cols());
    for (int step = 0; step < kSteps; ++step) {
      MatrixXd answers = outputs(old() + change);
      for (Index row = 0; row < rows(); ++row)
        to_probabilities({answers.col(row).data(), layer_.units});
      const MatrixXd pulls = weighted.lazyProduct((truths_ - answers).transpose()) -
                             curvature * ridges.cwiseProduct(change);
      for (Index c = 0; c < change.cols(); ++c) change.col(c) += solvers[c].solve(pulls.col(c));
    }
    return old() + change;
  }

  /// Newton steps under the rows' mean curvature, each halved until it lowers the loss. One solves
  /// the squared error.
  template <class Formula>
  VectorXd change_of_target(Formula formula, Index c, double anchor,
                            const VectorXd& weights) const {
    constexpr int kMostSteps = 60;
    VectorXd change = VectorXd::Zero(reads_.rows());
    if (!(weights.sum() > 0)) return change;
    const MatrixXd moments = moments_of(weights);
    const VectorXd ridges = ridges_of(c, anchor, moments);
    const Eigen::LLT<MatrixXd> solver(moments + MatrixXd(ridges.asDiagonal()));
    const auto for_rows = [&](const VectorXd& own, const auto& term) -> VectorXd {
      const VectorXd outputs = reads_.transpose().lazyProduct(old().col(c) + own);
      return outputs.binaryExpr(truths_.row(c).transpose(), term).cwiseProduct(weights);
    };
    const auto mean_curvature = [&] {
      return for_rows(change, [&](double z, double y) { return formula.curvature(z, y); }).sum() /
             weights.sum();
    };
    const VectorXd holds = mean_curvature() * ridges;
    const auto loss_at = [&](const VectorXd& own) {
      return for_rows(own,
                      [&](double z, double y) { return formula.template value<ScalarMath>(z, y); })
                 .sum() +
             holds.dot(own.cwiseAbs2()) / 2;
    };
    double least = loss_at(change);
    for (int count = 0; count < kMostSteps; ++count) {
      const VectorXd slopes = for_rows(
          change, [&](double z, double y) { return formula.template slope<ScalarMath>(z, y); });
      VectorXd step =
          solver.solve(reads_.lazyProduct(slopes) + holds.cwiseProduct(change)) / -mean_curvature();
      double own = loss_at(change + step);
      for (int halvings = 0; halvings < 8 && !(own < least); ++halvings)
        own = loss_at(change + (step /= 2));
      if (own < least) change += step;
      if (!(own < (1 - 1e-7) * std::exchange(least, own))) break;
    }
    return change;
  }

  const Model& model_;
  const PlacedLayer& layer_;
  MatrixXd reads_;
  MatrixXd truths_;
  VectorXd weights_;
};

void check_alone(const AutomaticMethod& method, const Job& job) {
  const bool searches = method.max_parameters || method.max_inputs || method.max_error ||
                        method.max_flash || method.activation || method.teacher ||
                        method.checkpoint || method.groups || method.validation ||
                        job.options.max_units || method.effort != Effort::normal;
  const bool knows =
      !method.increasing.empty() || !method.decreasing.empty() || method.bounds != Bounds{} ||
      !method.by_target.empty() || method.loss.value_or(job.schema.loss) != job.schema.loss ||
      (method.exposure && method.exposure != job.schema.exposure.value_or(Variable{}).name);
  require(!searches && !knows, "--from",
          "keeps the model's network and what it knows, so options that would change them have no "
          "meaning");
  require(method.from->network.shape.output().activation == Activation::linear, "--from",
          "needs a model with linear outputs, or else --method backprop");
  require(job.table.rows() >= 2 * kRuns, "--from", "needs at least eight new rows");
}

void widen_ranges(Schema& schema, const Table& table) {
  for (Variable& input : schema.inputs) {
    if (!input.range) continue;
    for (const double value : numbers_in(table, input.name))
      input.range = {std::fmin(input.range->first, value), std::fmax(input.range->second, value)};
  }
  if (schema.exposure) schema.exposure = schema.inputs.back();
}

}  // namespace

Outcome recalibrate(const AutomaticMethod& method, const Job& job) {
  check_alone(method, job);
  const Model& old = *method.from;
  const Sample sample = job.sample(kMostRecalibrationRows);
  const Part part{sample.table, weighting_of(job.schema, sample, method.weights, method.balanced)};
  const ReadOutProblem problem(old, part);
  const HeldOutRows judge(job.schema, {&part, 1}, 1);
  const auto judged = [&](std::span<const double> outputs) {
    Evaluation result = judge.evaluate(outputs, 1);
    result.block_rows = (sample.table.rows() + kRuns - 1) / kRuns;
    return result;
  };
  const MatrixXd before = problem.outputs(problem.old());
  Evaluation best = judged({before.data(), static_cast<size_t>(before.size())});
  Outcome outcome{old, StopReason::no_held_out_gain};
  bool changed = false;
  for (const double anchor : kAnchors) {
    const Evaluation own = judged(problem.out_of_fold(anchor));
    Model model = problem.model_with(problem.refit(anchor, kRuns));
    if (!PairedComparison(best, own).behind_by(kLeastEvidence) || !is_monotone(model)) continue;
    best = own;
    outcome.model = std::move(model);
    changed = true;
  }
  outcome.estimates =
      estimates_of(job.schema, best,
                   judge.evaluate_constant(
                       loss_of(job.schema).best_constant(rows_with_gaps(job.schema, {&part, 1}))));
  set_given_threshold(method, outcome.model);
  if (job.schema.task == Task::classify)
    add_class_figures(method, {judge, best}, outcome.model, *outcome.estimates);
  // The new rows may have shown further marks of a missing value.
  outcome.model.schema.column_marks = job.schema.column_marks;
  if (!changed) {
    job.warn(method.threshold ? "The new rows support no change but that of the threshold."
                              : "The new rows support no change, so the model is as it was.");
    return outcome;
  }
  Model& model = outcome.model;
  // The smaller networks, and the old residuals, are those of the old calibration.
  model.curve.clear();
  centre_quantile(model, {judge, best});
  widen_ranges(model.schema, sample.table);
  if (job.schema.task == Task::regress)
    model.residuals = measure_residuals(model, sample.table, best.residuals);
  return outcome;
}

}  // namespace growmlp::automatic
