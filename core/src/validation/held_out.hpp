// Out-of-fold evaluation, and when one result is measurably worse than another.
#pragma once

#include "engine/losses.hpp"
#include "validation/split.hpp"

namespace growmlp {

/// How some outputs did on held-out rows.
struct Evaluation {
  /// Each row's loss, times its weight.
  std::vector<double> row_losses{};
  /// Their weighted mean. Infinite if a network failed.
  double loss = 0;
  /// The misclassification rate, or the root mean squared error in the targets' units.
  double error = 0;
  std::optional<double> log_loss{};
  /// The multiple of the logits that gives the best probabilities. The losses are those after it.
  double inverse_temperature = 1;
  /// For regression, rows x targets: each target less its answer, or NaN for a gap.
  std::vector<double> residuals{};
  /// So many neighbouring rows may err alike, and count as one in a comparison.
  size_t block_rows = 1;
  /// For regression: each target's error, and the loss as users know it, in the targets' units.
  std::vector<double> errors{};
  double usual_loss = 0;
  /// For classes: each row's likeliest, and for two its log-odds.
  std::vector<std::uint32_t> classes{};
  std::vector<double> log_odds{};
};

/// The targets of the rows that some folds hold out, fold after fold.
class HeldOutRows {
 public:
  /// The first `folds` parts are held out.
  HeldOutRows(const Schema& schema, std::span<const Part> parts, size_t folds,
              Validation validation = Validation::random);

  size_t rows() const { return weights_.size(); }
  /// Fold f holds out the rows from start(f) to start(f + 1).
  size_t start(size_t fold) const { return starts_[fold]; }
  std::span<const double> weights() const { return weights_; }
  std::span<const double> targets_of(size_t row) const {
    return std::span(targets_).subspan(row * width_, width_);
  }
  size_t folds() const { return starts_.size() - 1; }
  /// Each row's log loss is capped at this, so that one wrong label cannot decide between two
  /// models. It is infinite for regression.
  double loss_cap() const { return loss_cap_; }

  /// `outputs` are logits or scaled targets, for as many of the rows as it has.
  Evaluation evaluate(std::span<const double> outputs) const;
  /// The same, with the logits at this multiple and not at their best one.
  Evaluation evaluate(std::span<const double> outputs, double inverse_temperature) const;
  /// Of the same outputs for every row.
  Evaluation evaluate_constant(std::span<const double> outputs) const;
  /// The same loss, without the search for a temperature.
  double loss(std::span<const double> outputs) const;

 private:
  bool classifies() const { return loss_.link == Link::softmax; }
  std::vector<double> answers_of(std::span<const double> outputs) const {
    return loss_.answers({outputs.begin(), outputs.end()}, width_);
  }
  std::vector<double> row_losses(std::span<const double> outputs, double factor, double cap) const;
  double mean_of(std::span<const double> row_losses) const;
  double best_inverse_temperature(std::span<const double> outputs) const;
  void add_class_figures(std::span<const double> outputs, Evaluation& result) const;
  void add_regression_figures(std::span<const double> outputs, Evaluation& result) const;

  LossEntry loss_;
  size_t width_;
  std::vector<double> spreads_;
  double loss_cap_ = INFINITY;
  bool in_stretches_;
  std::vector<double> targets_;
  std::vector<double> weights_;
  /// Over their average.
  std::vector<double> exposures_;
  std::vector<size_t> starts_;
};

/// Two results on the rows that both have.
struct PairedComparison {
  /// The sums of their losses.
  double first = 0;
  double second = 0;
  /// Of the difference between those.
  double standard_error = 0;
  /// How many standard errors the first is behind when each row's difference is taken as a share of
  /// that row's losses. A few large targets can swamp the plain standard error, but not this one.
  double relative_score = 0;

  PairedComparison(const Evaluation& one, const Evaluation& other);
  /// Whether the first is behind by more than this many standard errors.
  bool behind_by(double standard_errors) const;
};

}  // namespace growmlp
