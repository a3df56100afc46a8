#include "features/capped_amounts.hpp"

#include "engine/losses.hpp"
#include "engine/tile_reader.hpp"

namespace growmlp {

std::vector<double> capped_amounts(const RowSource& rows) {
  const size_t width = rows.targets();
  std::vector<double> amounts;
  std::vector<std::vector<std::pair<double, double>>> positive(width);
  for_each_row(rows, [&](auto, auto targets, double weight, size_t) {
    amounts.insert(amounts.end(), targets.begin(), targets.end());
    for (size_t c = 0; c < width; ++c) {
      if (targets[c] > 0 && weight > 0) positive[c].emplace_back(targets[c], weight);
    }
  });
  for (size_t c = 0; c < width; ++c) {
    if (positive[c].empty()) continue;
    const double cap = weighted_quantile(positive[c], 0.5);
    double total = 0;
    double capped = 0;
    for (const auto& [amount, weight] : positive[c]) {
      total += weight * amount;
      capped += weight * std::min(amount, cap);
    }
    for (size_t i = c; i < amounts.size(); i += width)
      amounts[i] = std::min(amounts[i], cap) * total / capped;
  }
  return amounts;
}

}  // namespace growmlp
