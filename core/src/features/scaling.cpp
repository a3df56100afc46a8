#include "features/scaling.hpp"

#include <algorithm>

namespace growmlp {
namespace {

ColumnEncoding encoding_of(size_t first, std::span<const Variable> variables) {
  ColumnEncoding column{first, variables};
  for (const Variable& variable : variables) {
    if (variable.kind == Variable::Kind::number) {
      ++column.numbers;
      continue;
    }
    column.on.push_back(variable.scaled(1));
    column.off.push_back(variable.scaled(0));
    if (variable.kind == Variable::Kind::level) column.level_names.push_back(variable.level);
  }
  if (const auto& other = variables[0].other_level) column.level_names.push_back(*other);
  return column;
}

}  // namespace

std::vector<ColumnEncoding> column_encodings(std::span<const Variable> inputs) {
  std::vector<ColumnEncoding> columns;
  for (size_t first = 0, end = 0; first < inputs.size(); first = end) {
    while (end < inputs.size() && inputs[end].name == inputs[first].name) ++end;
    columns.push_back(encoding_of(first, inputs.subspan(first, end - first)));
  }
  return columns;
}

double standardise(const Variable& variable, std::span<double> values) {
  if (variable.taming) std::ranges::transform(values, values.begin(), *variable.taming);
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

ScalingConstants::ScalingConstants(const Variable& variable, bool float32) {
  const double centre = variable.taming ? variable.taming->centre : variable.offset;
  origin = float32 ? static_cast<float>(centre) : centre;
  residue = centre - origin;
  scale = variable.spread == 0 ? 0 : 1 / variable.spread;
  if (!variable.taming) return;
  asinh = true;
  offset = variable.offset;
  gain = scale;
  scale = 1 / variable.taming->width;
}

}  // namespace growmlp
