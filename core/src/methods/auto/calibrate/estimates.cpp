#include "methods/auto/calibrate/estimates.hpp"

#include <algorithm>
#include <numeric>

#include "validation/ranked_rows.hpp"

namespace growmlp::automatic {
namespace {

std::vector<RankedRow> ranked_rows(const OutOfFold& judged, const Model& model) {
  // The folds' constants differ, and would rank the rows backwards.
  const bool constant = model.network.shape.output().reads() == 0;
  std::vector<RankedRow> rows;
  rows.reserve(judged.result.log_odds.size());
  for (const double own : judged.result.log_odds) {
    rows.push_back({constant ? model.inverse_temperature * model.network.weights.back() : own,
                    class_of(judged.rows.targets_of(rows.size())) == 1,
                    judged.rows.weights()[rows.size()]});
  }
  return rows;
}

/// Each fifth of the rows is cut where the others suggest.
std::vector<std::uint32_t> cross_fitted_classes(std::span<const RankedRow> rows,
                                                ThresholdRule rule) {
  constexpr size_t kShares = 5;
  std::vector<std::uint32_t> classes;
  for (size_t share = 1; share <= kShares; ++share) {
    const auto own = rows.first(share * rows.size() / kShares).subspan(classes.size());
    std::vector<RankedRow> others(rows.begin(), own.begin());
    others.insert(others.end(), own.end(), rows.end());
    const double cut = best_cut(std::move(others), rule);
    for (const RankedRow& row : own) classes.push_back(row.log_odds > cut ? 1 : 0);
  }
  return classes;
}

/// Whether a class has under half of an equal share.
bool is_imbalanced(std::span<const double> sizes) {
  return 2 * std::ranges::min(sizes) * static_cast<double>(sizes.size()) <
         std::reduce(sizes.begin(), sizes.end());
}

}  // namespace

Estimates estimates_of(const Schema& schema, const Evaluation& expected,
                       const Evaluation& constant) {
  Estimates estimates{.error = expected.error,
                      .linear_error = NAN,
                      .log_loss = expected.log_loss,
                      .baseline_error = constant.error,
                      .errors = expected.errors};
  if (loss_of(schema).loss_name.empty()) return estimates;
  estimates.loss = expected.usual_loss;
  estimates.baseline_loss = constant.usual_loss;
  return estimates;
}

void set_given_threshold(const AutomaticMethod& method, Model& model) {
  if (method.threshold && std::holds_alternative<double>(*method.threshold))
    model.threshold = std::get<double>(*method.threshold);
}

void add_class_figures(const AutomaticMethod& method, const OutOfFold& judged, Model& model,
                       Estimates& estimates) {
  const std::vector<RankedRow> ranked = ranked_rows(judged, model);
  estimates.auc = area_under_roc(ranked);
  std::vector<std::uint32_t> predicted = judged.result.classes;
  if (const auto* rule =
          method.threshold ? std::get_if<ThresholdRule>(&*method.threshold) : nullptr) {
    model.threshold = 1 / (1 + std::exp(-best_cut(ranked, *rule)));
    predicted = cross_fitted_classes(ranked, *rule);
  } else {
    const double cut = std::log(model.threshold / (1 - model.threshold));
    for (size_t row = 0; row < ranked.size(); ++row)
      predicted[row] = ranked[row].log_odds > cut ? 1 : 0;
  }
  std::vector<double> counts(model.schema.classes.size());
  std::vector<double> weights(counts.size());
  std::vector<double> found(counts.size());
  for (size_t row = 0; row < predicted.size(); ++row) {
    const size_t truth = class_of(judged.rows.targets_of(row));
    ++counts[truth];
    weights[truth] += judged.rows.weights()[row];
    found[truth] += predicted[row] == truth ? judged.rows.weights()[row] : 0;
  }
  const bool moved = model.threshold != 0.5;
  if (moved) {
    estimates.error =
        1 - std::reduce(found.begin(), found.end()) / std::reduce(weights.begin(), weights.end());
  }
  if (moved || is_imbalanced(counts) || is_imbalanced(weights))
    std::ranges::transform(found, weights, std::back_inserter(estimates.recalls), std::divides{});
}

}  // namespace growmlp::automatic
