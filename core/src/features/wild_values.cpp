#include "features/wild_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "table/cells.hpp"

namespace growmlp {
namespace {

/// How many times further from the median than the next value a wild one is.
constexpr double kGap = 8;
/// Fewer rows do not show what is usual.
constexpr size_t kFewestRows = 20;
constexpr size_t kSampledRows = 2000;

size_t few_of(size_t rows) { return 2 + rows / 500; }

/// `range` spares a pass over a column that has nothing far out.
std::vector<size_t> wild_in_column(const Table& table, size_t index,
                                   std::optional<std::pair<double, double>> range) {
  const Column& column = table.cells().column(index);
  std::vector<double> sample;
  for (size_t row = 0; row < table.rows(); row += table.rows() / kSampledRows + 1) {
    const double value = column.number(table.cells().at(index, row));
    if (!std::isnan(value)) sample.push_back(value);
  }
  if (sample.size() < kFewestRows) return {};
  std::ranges::sort(sample);
  const double median = sample[sample.size() / 2];
  const size_t trimmed = few_of(sample.size());
  const double usual = std::max(median - sample[trimmed], sample.rbegin()[trimmed] - median);
  // In a column that is nearly always the same, the exceptions are the data.
  if (usual == 0 ||
      (range && std::max(median - range->first, range->second - median) < kGap * usual))
    return {};

  std::vector<std::pair<double, size_t>> far{{usual, 0}};
  table.cells().for_each(index, [&](size_t row, Cell cell) {
    const double distance = std::abs(column.number(cell) - median);
    if (distance > usual) far.emplace_back(distance, row);
  });
  std::ranges::sort(far, std::greater{});
  size_t count = std::min(few_of(table.rows()), far.size() - 1);
  while (count > 0 && far[count - 1].first < kGap * far[count].first) --count;
  std::vector<size_t> rows(count);
  for (size_t i = 0; i < count; ++i) rows[i] = far[i].second;
  std::ranges::sort(rows);
  return rows;
}

/// Whether the rows are much of one class, so that their values may be what marks it.
bool are_much_of_a_class(const Schema& schema, const Table& table, std::span<const size_t> rows) {
  if (schema.task != Task::classify) return false;
  const size_t index = table.find(schema.targets[0].name);
  std::map<std::uint64_t, std::pair<size_t, size_t>> wild_and_all;
  for (const size_t row : rows) ++wild_and_all[table.cells().at(index, row).key()].first;
  table.cells().for_each(index,
                         [&](size_t /*row*/, Cell cell) { ++wild_and_all[cell.key()].second; });
  return std::ranges::any_of(wild_and_all, [](const auto& entry) {
    return 4 * entry.second.first >= entry.second.second;
  });
}

}  // namespace

std::vector<size_t> rows_with_wild_values(const Schema& schema, const Table& table,
                                          const WarningHandler& warn) {
  std::vector<size_t> all;
  for (const auto* variables : {&schema.inputs, &schema.targets}) {
    for (const Variable& variable : *variables) {
      if (variable.kind != Variable::Kind::number ||
          (variables == &schema.targets && schema.task == Task::classify))
        continue;
      const size_t column = table.find(variable.name);
      const std::vector<size_t> rows = wild_in_column(table, column, variable.range);
      if (rows.empty() || are_much_of_a_class(schema, table, rows)) continue;
      all.insert(all.end(), rows.begin(), rows.end());
      if (!warn) continue;
      warn(fmt::format("{}: {} is far outside all the other values. {} such row(s) are left out.",
                       table.place(column, rows[0]), table.text(column, rows[0]), rows.size()));
    }
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace growmlp
