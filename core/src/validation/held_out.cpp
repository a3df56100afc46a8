#include "validation/held_out.hpp"

#include <algorithm>
#include <numeric>

#include "engine/tile_reader.hpp"
#include "features/encoding.hpp"
#include "validation/time_order.hpp"

namespace growmlp {
namespace {

double total(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The standard error of a sum of independent terms.
double spread_of_sum(std::span<const double> terms) {
  const double mean = total(terms) / static_cast<double>(terms.size());
  double squares = 0;
  for (const double term : terms) squares += (term - mean) * (term - mean);
  return std::sqrt(squares);
}

}  // namespace

HeldOutRows::HeldOutRows(const Schema& schema, const RowSource& rows, size_t folds,
                         Validation validation)
    : loss_(&loss_of(schema)),
      width_(rows.targets()),
      loss_cap_(classifies() ? std::log(static_cast<double>((rows.rows() + 1) * (width_ + 1)))
                             : INFINITY),
      in_stretches_(validation != Validation::random && validation != Validation::given),
      starts_(folds + 1) {
  for (const Variable& target : schema.targets) spreads_.push_back(target.spread);
  for_each_row(rows, [&](auto, auto targets, double weight, size_t part) {
    if (part >= folds) return;
    targets_.insert(targets_.end(), targets.begin(), targets.end());
    const bool fades = validation == Validation::later_rows;
    weights_.push_back(fades ? weight * period_weight(part) : weight);
    ++starts_[part + 1];
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

std::vector<double> HeldOutRows::row_losses(std::span<const double> outputs, double factor,
                                            double cap) const {
  std::vector<double> losses(outputs.size() / width_);
  std::vector<double> own(width_);
  for (size_t row = 0; row < losses.size(); ++row) {
    for (size_t c = 0; c < width_; ++c) own[c] = factor * outputs[row * width_ + c];
    const double loss = loss_->row_loss(own, std::span(targets_).subspan(row * width_, width_));
    losses[row] = weights_[row] * std::min(loss, cap);
  }
  return losses;
}

double HeldOutRows::mean_of(std::span<const double> row_losses) const {
  if (row_losses.empty()) return 0;
  const double mean = total(row_losses) / total(std::span(weights_).first(row_losses.size()));
  return std::isfinite(mean) ? mean : INFINITY;
}

double HeldOutRows::loss(std::span<const double> outputs) const {
  return mean_of(row_losses(outputs, 1, loss_cap_));
}

/// Without a temperature, an overconfident network that ranks the classes well would lose to a
/// worse one. The search is bounded, since it would not end if every held-out row were right.
double HeldOutRows::best_inverse_temperature(std::span<const double> outputs) const {
  constexpr int kMostSteps = 6;
  constexpr size_t kEnoughNumbers = 100'000;
  // With very many classes, the leading rows suffice for this one number.
  outputs = outputs.first(
      std::min(outputs.size(), std::max<size_t>(kEnoughNumbers / width_, 100) * width_));
  double best = 1;
  double least = total(row_losses(outputs, best, loss_cap_));
  for (const double factor : {0.87, 1.12}) {
    for (int step = 0; step < kMostSteps; ++step) {
      const double sum = total(row_losses(outputs, best * factor, loss_cap_));
      if (!(sum < least)) break;
      least = sum;
      best *= factor;
    }
    if (best != 1) break;
  }
  return best;
}

double HeldOutRows::error(std::span<const double> outputs) const {
  // The likeliest class is read from the logits, which rounded probabilities could leave tied.
  const std::vector<double> answers = classifies() ? std::vector<double>() : answers_of(outputs);
  // Errors are summed in units of the widest target, whose square may overflow.
  const double unit = std::ranges::max(spreads_);
  std::vector<double> errors(outputs.size() / width_);
  for (size_t row = 0; row < errors.size(); ++row) {
    const auto own = outputs.subspan(row * width_, width_);
    const auto targets = std::span(targets_).subspan(row * width_, width_);
    if (classifies() && class_of(own, 0) != class_of(targets)) errors[row] = 1;
    for (size_t c = 0; c < width_ && !classifies() && unit > 0; ++c)
      errors[row] += std::pow((answers[row * width_ + c] - targets[c]) * spreads_[c] / unit, 2);
    errors[row] *= weights_[row];
  }
  const double mean = mean_of(errors);
  return classifies() ? mean : unit * std::sqrt(mean / static_cast<double>(width_));
}

Evaluation HeldOutRows::evaluate(std::span<const double> outputs) const {
  return evaluate(outputs, classifies() ? best_inverse_temperature(outputs) : 1);
}

Evaluation HeldOutRows::evaluate(std::span<const double> outputs,
                                 double inverse_temperature) const {
  Evaluation result{.error = error(outputs), .inverse_temperature = inverse_temperature};
  result.row_losses = row_losses(outputs, result.inverse_temperature, INFINITY);
  if (classifies()) result.log_loss = mean_of(result.row_losses);
  for (size_t row = 0; row < result.row_losses.size() && classifies(); ++row)
    result.row_losses[row] = std::min(result.row_losses[row], weights_[row] * loss_cap_);
  result.loss = mean_of(result.row_losses);
  if (!classifies()) result.residuals = answers_of(outputs);
  for (size_t i = 0; i < result.residuals.size(); ++i)
    result.residuals[i] = targets_[i] - result.residuals[i];
  // Errors that are close in the table are alike, so each fold counts as only two independent
  // blocks.
  if (in_stretches_) result.block_rows = std::max<size_t>((start(1) + 1) / 2, 1);
  return result;
}

PairedComparison::PairedComparison(const Evaluation& one, const Evaluation& other) {
  const size_t rows = std::min(one.row_losses.size(), other.row_losses.size());
  if (rows == 0) return;
  first = total(std::span(one.row_losses).first(rows));
  second = total(std::span(other.row_losses).first(rows));
  // Keeps rows on which both are nearly exact from counting as much as any other.
  const double floor = std::min(first, second) / static_cast<double>(rows);
  const size_t block = std::min(one.block_rows, (rows + 1) / 2);
  std::vector<double> differences((rows + block - 1) / block);
  std::vector<double> shares(differences.size());
  for (size_t row = 0; row < rows; ++row) {
    const double difference = one.row_losses[row] - other.row_losses[row];
    differences[row / block] += difference;
    if (difference != 0)
      shares[row / block] += difference / (one.row_losses[row] + other.row_losses[row] + floor);
  }
  standard_error = spread_of_sum(differences);
  if (total(shares) != 0) relative_score = total(shares) / spread_of_sum(shares);
}

bool PairedComparison::behind_by(double standard_errors) const {
  // Testing the relative score too adds a chance of a false alarm, so its threshold is high.
  constexpr double kClearScore = 4;
  if (!std::isfinite(first)) return true;
  return first - second > standard_errors * standard_error ||
         (first > 2 * second && relative_score > kClearScore);
}

}  // namespace growmlp
