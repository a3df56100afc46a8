#include "export/probes.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp::exporting {
namespace {

double any_level(const EncodeStep& column, Random& random) {
  return column.levels().empty() ? -1 : static_cast<double>(random.below(column.levels().size()));
}

double typical_cell(const EncodeStep& column, Random& random) {
  if (column.look_ups > 0) return any_level(column, random);
  // An indicator's offset is the share of the rows where it holds.
  if (column.marks_missing() && random.uniform() < column.variables.back().offset) return NAN;
  if (column.is_category()) {
    double left =
        random.uniform() * (1 - (column.marks_missing() ? column.variables.back().offset : 0));
    size_t level = 0;
    while (level + 1 < column.levels().size() && (left -= column.variables[level].offset) > 0)
      ++level;
    return static_cast<double>(level);
  }
  // Knots start at quantiles.
  constexpr size_t kTellingKnots = 8;
  double scaled = random.normal();
  if (!column.curves.empty() && column.curves[0].knots.size() >= kTellingKnots) {
    const std::span<const double> knots = column.curves[0].knots;
    const size_t left = random.below(knots.size() - 1);
    scaled = random.uniform(knots[left], knots[left + 1]);
    // They understate a common value, as a rule at one end. Its share brings the mean back to 0.
    const double mean = std::reduce(knots.begin(), knots.end()) / static_cast<double>(knots.size());
    const double end = mean > 0 ? knots.front() : knots.back();
    if (random.uniform() < mean / (mean - end)) scaled = end;
  }
  const auto [least, most] = range_of(column.variables[0]);
  return std::clamp(unscaled(column.variables[0], scaled), least, most);
}

}  // namespace

double unscaled(const Variable& variable, double scaled) {
  const double value = variable.offset + scaled * variable.spread;
  return variable.asinh ? variable.asinh->centre + variable.asinh->width * std::sinh(value) : value;
}

std::pair<double, double> range_of(const Variable& variable) {
  constexpr double kSpreads = 5;
  return variable.range.value_or(
      std::pair(unscaled(variable, -kSpreads), unscaled(variable, kSpreads)));
}

double indicator_value(const ColumnEncoding& column, size_t k, double cell) {
  const bool missing = std::isnan(cell);
  const bool known = missing
                         ? column.marks_missing()
                         : !column.is_category() ||
                               (cell >= 0 && cell < static_cast<double>(column.levels().size()));
  const bool holds = k < column.level_variables() ? cell == static_cast<double>(k) : missing;
  return !known ? 0 : holds ? column.on[k] : column.off[k];
}

double looked_up_value(const ColumnEncoding& column, size_t k, double cell) {
  if (std::isnan(cell)) return column.looked_up(k, column.missing_level);
  const bool known = cell >= 0 && cell < static_cast<double>(column.levels().size());
  return known ? column.looked_up(k, static_cast<size_t>(cell)) : 0;
}

Bounds ordinary_cells(const EncodeStep& column) {
  if (!column.is_category()) return ordinary_range(column.variables[0]);
  // A header cannot tell the levels that it leaves out from new ones.
  const bool has_all = column.levels().size() == column.known_levels().size();
  return {has_all ? 0.0 : -1.0, static_cast<double>(column.levels().size()) - 1};
}

std::vector<Row> even_rows(const Program& program, size_t count, Random random, double beyond) {
  std::vector<Row> rows(count);
  for (const EncodeStep* column : program.columns()) {
    const auto [least, most] = range_of(column->variables[0]);
    const double margin = beyond * most - beyond * least;
    for (Row& row : rows) {
      row.push_back(column->is_category() ? any_level(*column, random)
                                          : random.uniform(least - margin, most + margin));
    }
  }
  return rows;
}

std::vector<Row> typical_rows(const Program& program, size_t count, Random random) {
  std::vector<Row> rows(count);
  for (const EncodeStep* column : program.columns()) {
    for (Row& row : rows) row.push_back(typical_cell(*column, random));
  }
  return rows;
}

Table table_of(const Program& program, std::span<const Row> rows) {
  Table table("the synthetic rows");
  for (const EncodeStep* column : program.columns()) {
    std::vector<double> numbers;
    std::vector<std::string> texts;
    for (const Row& row : rows) {
      const double cell = numbers.emplace_back(row[column->position]);
      if (column->is_category())
        texts.push_back(cell >= 0 ? column->levels()[static_cast<size_t>(cell)] : "");
    }
    column->is_category() ? table.add_text_column(column->name(), texts)
                          : table.add_column(column->name(), numbers);
  }
  return table;
}

std::vector<Row> self_test_rows(const Program& program) {
  std::vector<Row> rows = typical_rows(program, 3, Random(0));
  for (size_t c = 0; c < rows[2].size(); c += 2) rows[2][c] = NAN;
  for (Row& row : rows) {
    for (double& cell : row) cell = program.float32 ? static_cast<float>(cell) : cell;
  }
  return rows;
}

}  // namespace growmlp::exporting
