#include "features/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "features/class_geometry.hpp"
#include "features/scaling.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"

namespace growmlp {
namespace {

constexpr size_t kFewValues = 10;
/// From this `separation` on, the inputs tell the values apart as they would classes.
constexpr double kSeparate = 0.3;

struct WholeValue {
  double number = 0;
  size_t count = 0;
  /// The rows that have it, thinned evenly.
  std::vector<size_t> rows{};
  size_t stride = 1;

  void add(size_t row) {
    constexpr size_t kMostRows = 512;
    if (count++ % stride != 0) return;
    rows.push_back(row);
    if (rows.size() < kMostRows) return;
    for (size_t k = 0; k < kMostRows / 2; ++k) rows[k] = rows[2 * k];
    rows.resize(kMostRows / 2);
    stride *= 2;
  }
};

/// In rising order. Empty unless all are whole, and few enough to be classes.
std::vector<WholeValue> whole_values(const Table& table, size_t column) {
  // Longer codes can round to one number, and differ only as text.
  constexpr double kLongestExact = 1e15;
  std::map<std::pair<double, std::uint64_t>, WholeValue> found;
  bool possible = true;
  table.cells().for_each(column, [&](size_t row, Cell cell) {
    if (!possible) return;
    const double number = table.cells().column(column).number(cell);
    possible =
        std::isfinite(number) && number == std::round(number) && found.size() <= kMostClasses;
    if (!possible) return;
    found
        .try_emplace({number, std::abs(number) < kLongestExact ? 0 : cell.key()},
                     WholeValue{number})
        .first->second.add(row);
  });
  std::vector<WholeValue> values;
  for (auto& [key, value] : found) {
    if (possible && found.size() <= kMostClasses) values.push_back(std::move(value));
  }
  return values;
}

ClassGeometry geometry_of(std::span<const WholeValue> values, const Schema& schema,
                          const Table& table) {
  std::vector<std::span<const size_t>> classes;
  for (const WholeValue& value : values) classes.emplace_back(value.rows);
  return measure_geometry(schema, table, classes);
}

/// They start at 0 or 1, go up in ones, and thin out from their one peak.
bool are_shaped_like_counts(std::span<const WholeValue> values) {
  const auto peak = static_cast<size_t>(std::ranges::max_element(values, {}, &WholeValue::count) -
                                        values.begin());
  for (size_t k = 1; k < values.size(); ++k) {
    const auto own = static_cast<double>(values[k].count);
    const auto before = static_cast<double>(values[k - 1].count);
    const bool stray = own < 5 && k > 1;
    if (values[k].number != values[k - 1].number + 1 && !stray) return false;
    if ((k > peak ? own - before : before - own) > 2.5 * std::sqrt(own + before)) return false;
  }
  return (values[0].number == 0 || values[0].number == 1) && 2 * peak < values.size() + 1 &&
         3 * values.back().count < values[peak].count;
}

/// A count has no last value, so it ends only where the table is too small to hold the next one.
bool peter_out(std::span<const WholeValue> values) {
  constexpr size_t kMostExpected = 5;
  const size_t last = values.back().count;
  return last * last < kMostExpected * values[values.size() - 2].count;
}

bool are_counts(std::span<const WholeValue> values, const Schema& schema, const Table& table) {
  constexpr size_t kFewestRows = 50;
  constexpr double kStandardErrors = 3;
  if (values.size() < 3 || table.rows() < kFewestRows || !are_shaped_like_counts(values))
    return false;
  const ClassGeometry geometry = geometry_of(values, schema, table);
  if (geometry.separation >= kSeparate || geometry.least_alignment < -kStandardErrors) return false;
  return peter_out(values) ||
         (values[0].number == 0 && values.size() > 3 && geometry.alignment > kStandardErrors);
}

/// A quantity that is measured to so many digits does not repeat. Prices are rounder.
bool are_long(std::span<const WholeValue> values) {
  constexpr double kShortest = 100'000;
  const auto round = std::ranges::count_if(values, [](const WholeValue& value) {
    return value.number < 1e15 && std::fmod(value.number + 10, 100) <= 10;
  });
  return values[0].number >= kShortest && 2 * static_cast<size_t>(round) < values.size();
}

/// Whether a column of levels gives each row's value, as a product gives its price.
bool follow_a_level(std::span<const WholeValue> values, const Schema& schema, const Table& table) {
  return std::ranges::any_of(column_encodings(schema.inputs), [&](const ColumnEncoding& input) {
    const size_t column = table.find(input.name());
    std::map<std::uint64_t, const WholeValue*> by_level;
    return input.is_category() && std::ranges::all_of(values, [&](const WholeValue& value) {
             return std::ranges::all_of(value.rows, [&](size_t row) {
               return by_level.emplace(table.cells().at(column, row).key(), &value).first->second ==
                      &value;
             });
           });
  });
}

bool are_codes(std::span<const WholeValue> values, const Schema& schema, const Table& table) {
  constexpr size_t kLeastRowsPerCode = 4;
  if (table.rows() < kLeastRowsPerCode * values.size()) return false;
  // Ages, grades and years fill a range. Codes that do so start at 0 or 1.
  const bool fill_a_range =
      values.back().number - values[0].number < 2 * static_cast<double>(values.size());
  const bool may_be_ages = fill_a_range && values[0].number > 1 && values[0].number < 100;
  const ClassGeometry geometry = geometry_of(values, schema, table);
  if (may_be_ages || geometry.is_ordered) return false;
  return (geometry.separation >= kSeparate || are_long(values)) &&
         !follow_a_level(values, schema, table);
}

}  // namespace

Task task_by_evidence(const Schema& schema, const Table& table, const WarningHandler& warn) {
  const std::string& name = schema.targets[0].name;
  const std::vector<WholeValue> values = whole_values(table, table.find(name));
  if (values.empty() || values.size() == table.rows()) return Task::regress;
  const bool few = values.size() <= kFewValues;
  const bool classes = few ? !are_counts(values, schema, table) : are_codes(values, schema, table);
  if (warn && (classes || values.size() <= 3 * kFewValues)) {
    warn(fmt::format("The target {} has {} whole values, taken for {}. Use --task {} otherwise.",
                     quote(name), values.size(),
                     classes ? "classes"
                     : few   ? "counts"
                             : "quantities",
                     classes ? "regress" : "classify"));
  }
  return classes ? Task::classify : Task::regress;
}

}  // namespace growmlp
