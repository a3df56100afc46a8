#include "features/knots.hpp"

#include <algorithm>

#include "engine/tile_reader.hpp"

namespace growmlp {
namespace {

/// Knots must differ in float32 too, with digits to spare for where a row lies between them.
bool apart(double low, double high) { return high - low > 1e-5 * (1 + std::abs(low)); }

}  // namespace

InputDistributions::InputDistributions(const Schema& schema, const RowSource& rows,
                                       std::span<const std::string> straight)
    : sorted_(rows.inputs()) {
  constexpr size_t kMostValues = 1'000'000;
  const size_t numbers = std::ranges::count(schema.inputs, Variable::Kind::number, &Variable::kind);
  const size_t stride = rows.rows() * numbers / kMostValues + 1;
  size_t row = 0;
  for_each_row(rows, [&](auto inputs, auto, double, size_t) {
    if (row++ % stride != 0) return;
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (schema.inputs[input].kind == Variable::Kind::number)
        sorted_[input].push_back(inputs[input]);
    }
  });
  for (size_t input = 0; input < sorted_.size(); ++input) {
    std::ranges::sort(sorted_[input]);
    if (knots(input, 8).size() > 2 && std::ranges::count(straight, schema.inputs[input].name) == 0)
      curvable_.push_back(input);
  }
}

std::vector<double> InputDistributions::knots(size_t input, size_t bins) const {
  const std::vector<double>& all = sorted_[input];
  const double cap = std::max(1.0, static_cast<double>(all.size()) / static_cast<double>(2 * bins));
  std::vector<double> values;
  // The capped count of the rows up to and at each value.
  std::vector<double> reached;
  double count = 0;
  for (const double value : all) {
    if (values.empty() || apart(values.back(), value)) {
      values.push_back(value);
      reached.push_back(reached.empty() ? 0 : reached.back());
      count = 0;
    }
    if (++count <= cap) ++reached.back();
  }
  if (values.size() <= bins + 1) return values;
  std::vector<double> chosen;
  for (size_t knot = 0; knot <= bins; ++knot) {
    const double wanted = reached.back() * static_cast<double>(knot) / static_cast<double>(bins);
    const auto found = std::lower_bound(reached.begin(), reached.end() - 1, wanted);
    const double value = values[found - reached.begin()];
    if (chosen.empty() || chosen.back() != value) chosen.push_back(value);
  }
  return chosen;
}

}  // namespace growmlp
