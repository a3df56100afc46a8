#include "features/scaling.hpp"

#include <algorithm>
#include <array>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

ColumnEncoding encoding_of(size_t first, std::span<const Variable> variables) {
  ColumnEncoding column{first, variables};
  for (size_t v = 0; v < variables.size(); ++v) {
    const Variable& variable = variables[v];
    if (v > 0 && !may_follow(variables[v - 1], variable)) {
      throw InputError("The model's inputs from column " + quote(variable.name) +
                       " must be levels, numbers of one table, or a number and curves with one "
                       "scaling, and then perhaps "
                       "the mark of a missing value.");
    }
    if (variable.kind == Variable::Kind::number) {
      ++column.numbers;
      if (!variable.curve) continue;
      if (v == 0 || !share_knots(variables[v - 1], variable))
        column.curves.push_back({first + v, variable.curve->knots});
      column.curves.back().heights.emplace_back(variable.curve->heights);
      continue;
    }
    if (variable.kind == Variable::Kind::looked_up) {
      ++column.look_ups;
      continue;
    }
    column.on.push_back(variable.scaled(1));
    column.off.push_back(variable.scaled(0));
    if (variable.kind == Variable::Kind::level) column.indicated_levels.push_back(variable.level);
  }
  if (const auto& other = variables[0].other_level) column.indicated_levels.push_back(*other);
  if (column.look_ups > 0) {
    const std::span<const std::string> known = column.known_levels();
    if (const auto empty = std::ranges::find(known, ""); empty != known.end())
      column.missing_level = empty - known.begin();
  }
  std::ranges::reverse(column.curves);
  return column;
}

}  // namespace

Bounds ordinary_range(const Variable& variable) {
  if (!variable.range) return {};
  const auto [least, most] = *variable.range;
  const double margin = most / 20 - least / 20;
  return {least - margin, most + margin};
}

bool may_follow(const Variable& before, const Variable& input) {
  using Kind = Variable::Kind;
  if (input.kind == Kind::missing) return before.kind == Kind::number || before.kind == Kind::level;
  if (input.kind != before.kind) return false;
  if (input.kind == Kind::looked_up)
    return input.table == before.table && input.entry > before.entry;
  return input.kind == Kind::level ||
         (input.curve && input.asinh == before.asinh && input.offset == before.offset &&
          input.spread == before.spread);
}

bool share_knots(const Variable& before, const Variable& input) {
  return before.curve && input.curve && before.name == input.name &&
         before.curve->knots == input.curve->knots;
}

std::vector<ColumnEncoding> column_encodings(std::span<const Variable> inputs) {
  std::vector<ColumnEncoding> columns;
  for (size_t first = 0, end = 0; first < inputs.size(); first = end) {
    while (end < inputs.size() && inputs[end].name == inputs[first].name) ++end;
    columns.push_back(encoding_of(first, inputs.subspan(first, end - first)));
  }
  return columns;
}

double standardise(const Variable& variable, std::span<double> values) {
  if (variable.asinh) std::ranges::transform(values, values.begin(), *variable.asinh);
  const double offset = variable.offset;
  const double spread = variable.spread == 0 ? INFINITY : variable.spread;
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = (values[i] - offset) / spread;
    total += std::abs(values[i]);
  }
  return total;
}

void apply_curves(const CurveSet& curves, std::span<const double> scaled, double* out,
                  size_t stride) {
  constexpr size_t kRows = 32;
  const double* knots = curves.knots.data();
  for (size_t first = 0; first < scaled.size(); first += kRows) {
    const auto x = scaled.subspan(first, std::min(kRows, scaled.size() - first));
    // The rows take each step of the binary search together, and without branches, so that the
    // processor overlaps their loads and has nothing to mispredict.
    std::array<size_t, kRows> left{};
    for (size_t intervals = curves.knots.size() - 1; intervals > 1; intervals -= intervals / 2) {
      const size_t half = intervals / 2;
      for (size_t i = 0; i < x.size(); ++i)
        left[i] += half * static_cast<size_t>(x[i] >= knots[left[i] + half]);
    }
    std::array<double, kRows> along{};
    for (size_t i = 0; i < x.size(); ++i)
      along[i] = (x[i] - knots[left[i]]) / (knots[left[i] + 1] - knots[left[i]]);
    for (double& share : along) share = std::clamp(share, 0.0, 1.0);
    for (size_t c = 0; c < curves.heights.size(); ++c) {
      const double* heights = curves.heights[c].data();
      double* values = out + c * stride + first;
      for (size_t i = 0; i < x.size(); ++i)
        values[i] = heights[left[i]] + along[i] * (heights[left[i] + 1] - heights[left[i]]);
    }
  }
}

ScalingConstants::ScalingConstants(const Variable& variable, bool float32) {
  const double centre = variable.asinh ? variable.asinh->centre : variable.offset;
  origin = float32 ? static_cast<float>(centre) : centre;
  residue = centre - origin;
  scale = variable.spread == 0 ? 0 : 1 / variable.spread;
  if (!variable.asinh) return;
  asinh = true;
  offset = variable.offset;
  gain = scale;
  scale = 1 / variable.asinh->width;
}

}  // namespace growmlp
