#include "validation/ranked_rows.hpp"

#include <algorithm>
#include <array>

namespace growmlp {

std::optional<double> area_under_roc(std::vector<RankedRow> rows) {
  std::ranges::stable_sort(rows, {}, &RankedRow::log_odds);
  std::array<double, 2> totals{};
  double wins = 0;
  for (size_t end = 0; end < rows.size();) {
    std::array<double, 2> tied{};
    for (const double own = rows[end].log_odds; end < rows.size() && !(rows[end].log_odds > own);
         ++end)
      tied.at(rows[end].is_second ? 1 : 0) += rows[end].weight;
    wins += tied[1] * (totals[0] + tied[0] / 2);
    totals = {totals[0] + tied[0], totals[1] + tied[1]};
  }
  return totals[0] > 0 && totals[1] > 0 ? std::optional(wins / totals[0] / totals[1])
                                        : std::nullopt;
}

double best_cut(std::vector<RankedRow> rows, ThresholdRule rule) {
  // Keeps the probability clear of 0 and 1.
  constexpr double kFarthest = 30;
  std::ranges::stable_sort(rows, {}, &RankedRow::log_odds);
  // A row counts half by its class and half by its probability, which steadies a rare class's cut.
  const auto add = [](std::array<double, 2>& sums, const RankedRow& row) {
    const double second = ((row.is_second ? 1 : 0) + 1 / (1 + std::exp(-row.log_odds))) / 2;
    sums = {sums[0] + row.weight * (1 - second), sums[1] + row.weight * second};
  };
  std::array<double, 2> totals{};
  double balance = 0;
  for (const RankedRow& row : rows) {
    add(totals, row);
    balance += row.is_second ? 1 : -1;
  }
  const auto merit = [&](const std::array<double, 2>& below) {
    const std::array above{totals[0] - below[0], totals[1] - below[1]};
    if (rule == ThresholdRule::balanced) return below[0] / totals[0] + above[1] / totals[1];
    return balance > 0 ? below[0] / (totals[0] + below[0] + below[1])
                       : above[1] / (totals[1] + above[0] + above[1]);
  };
  std::array<double, 2> below{};
  double most = -1;
  double cut = 0;
  for (size_t k = 0; k <= rows.size() && !rows.empty(); ++k) {
    const double left = k == 0 ? rows[0].log_odds - 1 : rows[k - 1].log_odds;
    const double right = k == rows.size() ? left + 1 : rows[k].log_odds;
    if (left < right && merit(below) > most)
      std::tie(most, cut) = std::pair(merit(below), (left + right) / 2);
    if (k < rows.size()) add(below, rows[k]);
  }
  return std::clamp(cut, -kFarthest, kFarthest);
}

}  // namespace growmlp
