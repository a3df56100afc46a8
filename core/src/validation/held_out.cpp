#include "validation/held_out.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/tile_reader.hpp"
#include "features/exposure.hpp"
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

HeldOutRows::HeldOutRows(const Schema& schema, std::span<const Part> parts, size_t folds,
                         Validation validation)
    : loss_(loss_of(schema)),
      width_(schema.outputs()),
      in_stretches_(validation != Validation::random && validation != Validation::given),
      starts_(folds + 1) {
  size_t all = 0;
  for (const Part& part : parts) all += part.table.rows();
  loss_cap_ = classifies() ? std::log(static_cast<double>((all + 1) * (width_ + 1))) : INFINITY;
  for (const Variable& target : schema.targets) spreads_.push_back(target.spread);
  const Schema bare{.task = schema.task,
                    .inputs = {},
                    .targets = schema.targets,
                    .classes = schema.classes,
                    .loss = schema.loss,
                    .exposure = schema.exposure};
  for_each_row(rows_with_gaps(bare, parts.first(folds)),
               [&](auto, auto targets, double weight, size_t part) {
                 targets_.insert(targets_.end(), targets.begin(), targets.end());
                 const bool fades = validation == Validation::later_rows;
                 weights_.push_back(fades ? weight * period_weight(part) : weight);
                 ++starts_[part + 1];
               });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  // An error of logarithms does not grow with the exposure.
  for (const Part& part : parts.first(loss_.logarithmic ? 0 : folds))
    std::ranges::copy(exposure_factors(schema, part.table), std::back_inserter(exposures_));
  exposures_.resize(rows(), 1);
}

std::vector<double> HeldOutRows::row_losses(std::span<const double> outputs, double factor,
                                            double cap) const {
  std::vector<double> losses(outputs.size() / width_);
  std::vector<double> own(width_);
  for (size_t row = 0; row < losses.size(); ++row) {
    for (size_t c = 0; c < width_; ++c) own[c] = factor * outputs[row * width_ + c];
    const double loss = loss_.row_loss(own, targets_of(row));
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

void HeldOutRows::add_class_figures(std::span<const double> outputs, Evaluation& result) const {
  result.log_loss = mean_of(result.row_losses);
  std::vector<double> mistakes(result.row_losses.size());
  for (size_t row = 0; row < mistakes.size(); ++row) {
    result.row_losses[row] = std::min(result.row_losses[row], weights_[row] * loss_cap_);
    // The likeliest class is read from the logits, which rounded probabilities could leave tied.
    const size_t own =
        result.classes.emplace_back(class_of(outputs.subspan(row * width_, width_), 0));
    mistakes[row] = own == class_of(targets_of(row)) ? 0 : weights_[row];
    if (width_ == 1) result.log_odds.push_back(result.inverse_temperature * outputs[row]);
  }
  result.error = mean_of(mistakes);
}

void HeldOutRows::add_regression_figures(std::span<const double> outputs,
                                         Evaluation& result) const {
  result.residuals = answers_of(outputs);
  // Errors are summed in units of the widest target, whose square may overflow.
  const double unit = std::max(std::ranges::max(spreads_), std::numeric_limits<double>::min());
  double all_squares = 0;
  double all_weights = 0;
  for (size_t c = 0; c < width_; ++c) {
    double squares = 0;
    double losses = 0;
    double weights = 0;
    for (size_t row = 0, i = c; i < outputs.size(); ++row, i += width_) {
      const double residual = result.residuals[i] = targets_[i] - result.residuals[i];
      if (std::isnan(targets_[i])) continue;
      // The row's weight as the user gave it.
      const double exposure = exposures_[row];
      const double weight = exposure == 1 || exposure == 0
                                ? weights_[row]
                                : weights_[row] / std::pow(exposure, loss_.degree);
      squares += weight * std::pow(residual * exposure, 2);
      losses += weights_[row] * loss_.row_loss(outputs.subspan(i, 1), {&targets_[i], 1});
      weights += weight;
    }
    result.errors.push_back(spreads_[c] * std::sqrt(squares / weights));
    result.usual_loss += loss_.usual_factor * std::pow(spreads_[c], loss_.degree) * losses;
    all_squares += std::pow(spreads_[c] / unit, 2) * squares;
    all_weights += weights;
  }
  if (outputs.empty()) return;
  result.usual_loss /= all_weights;
  result.error =
      std::isfinite(all_squares) ? unit * std::sqrt(all_squares / all_weights) : INFINITY;
}

Evaluation HeldOutRows::evaluate_constant(std::span<const double> outputs) const {
  std::vector<double> all;
  for (size_t row = 0; row < rows(); ++row) all.insert(all.end(), outputs.begin(), outputs.end());
  return evaluate(all);
}

Evaluation HeldOutRows::evaluate(std::span<const double> outputs) const {
  return evaluate(outputs, classifies() ? best_inverse_temperature(outputs) : 1);
}

Evaluation HeldOutRows::evaluate(std::span<const double> outputs,
                                 double inverse_temperature) const {
  Evaluation result{.inverse_temperature = inverse_temperature};
  result.row_losses = row_losses(outputs, result.inverse_temperature, INFINITY);
  classifies() ? add_class_figures(outputs, result) : add_regression_figures(outputs, result);
  result.loss = mean_of(result.row_losses);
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
