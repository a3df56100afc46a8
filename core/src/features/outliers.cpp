#include "features/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "features/conforming.hpp"
#include "features/encoding.hpp"
#include "features/inputs.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

/// An outlier is this many times further from the median than the next value. A long tail has no
/// such gap.
constexpr double kOutlierGap = 8;
constexpr size_t kMostNamed = 10;

size_t few_of(size_t rows) { return 2 + rows / 500; }

/// A column's median, and the distance from it that only a few values pass.
struct Bulk {
  double median = NAN;
  double reach = NAN;

  Bulk(const Table& table, size_t column) {
    constexpr size_t kSampledRows = 2000;
    // Fewer rows do not show what is usual.
    constexpr size_t kFewestRows = 20;
    std::vector<double> sample;
    for (size_t row = 0; row < table.rows(); row += table.rows() / kSampledRows + 1) {
      const double value = table.cells().column(column).number(table.cells().at(column, row));
      if (!std::isnan(value)) sample.push_back(value);
    }
    if (sample.size() < kFewestRows) return;
    std::ranges::sort(sample);
    const size_t trimmed = few_of(sample.size());
    median = sample[sample.size() / 2];
    reach = std::max(median - sample[trimmed], sample[sample.size() - 1 - trimmed] - median);
  }
};

/// The rows of the column's few outliers, furthest first. With `lone`, it stops at the first that
/// has another value near it.
std::vector<size_t> outlying_rows(const Table& table, const Variable& variable, bool lone) {
  const size_t column = table.find(variable.name);
  const Bulk bulk(table, column);
  // In a column that is nearly always the same, the exceptions are the data.
  if (!(bulk.reach > 0)) return {};
  const auto [least, most] = variable.range.value_or(std::pair(-HUGE_VAL, HUGE_VAL));
  if (std::max(bulk.median - least, most - bulk.median) < kOutlierGap * bulk.reach) return {};
  std::vector<std::pair<double, size_t>> far{{bulk.reach, 0}};
  table.cells().for_each(column, [&](size_t row, Cell cell) {
    const double distance = std::abs(table.cells().column(column).number(cell) - bulk.median);
    if (distance > bulk.reach) far.emplace_back(distance, row);
  });
  std::ranges::sort(far, std::greater{});
  size_t count = 0;
  for (size_t i = 1; i < far.size() && i <= few_of(table.rows()); ++i) {
    if (far[i - 1].first >= kOutlierGap * far[i].first) {
      count = i;
    } else if (lone) {
      break;
    }
  }
  std::vector<size_t> rows(count);
  for (size_t i = 0; i < count; ++i) rows[i] = far[i].second;
  return rows;
}

/// How many rows are like these in the column: they have the same level, or lie as far to one side.
size_t rows_alike(const Table& table, size_t column, std::span<const size_t> rows) {
  const Column& own = table.cells().column(column);
  const Cell first = table.cells().at(column, rows[0]);
  const bool words = own.kind(first) == Text::Kind::word;
  Bounds span{HUGE_VAL, -HUGE_VAL};
  for (const size_t row : rows) {
    const Cell cell = table.cells().at(column, row);
    if (words ? cell.key() != first.key() : std::isnan(own.number(cell))) return table.rows();
    span = {std::min(span.low, own.number(cell)), std::max(span.high, own.number(cell))};
  }
  size_t above = 0;
  size_t below = 0;
  table.cells().for_each(column, [&](size_t /*row*/, Cell cell) {
    above += (words ? cell.key() == first.key() : own.number(cell) >= span.low) ? 1 : 0;
    below += (words ? cell.key() == first.key() : own.number(cell) <= span.high) ? 1 : 0;
  });
  return std::min(above, below);
}

/// Whether one of the columns singles these rows out, so that what they hold elsewhere has a cause.
bool are_explained(const Table& table, std::span<const size_t> rows,
                   std::span<const size_t> columns) {
  constexpr size_t kMostAlikePerRow = 4;
  constexpr double kSignificance = 0.05;
  return std::ranges::any_of(columns, [&](size_t column) {
    const size_t alike = rows_alike(table, column, rows);
    if (alike > kMostAlikePerRow * rows.size() || alike == table.rows()) return false;
    // Among many columns, some row is the greatest of one by chance, but it is not far out.
    const double share = static_cast<double>(alike) / static_cast<double>(table.rows());
    const double chance =
        2 * static_cast<double>(columns.size()) * std::pow(share, static_cast<double>(rows.size()));
    const Bulk bulk(table, column);
    const double value = table.cells().column(column).number(table.cells().at(column, rows[0]));
    return chance < kSignificance || std::abs(value - bulk.median) > kOutlierGap / 2 * bulk.reach;
  });
}

std::vector<size_t> positions_of(const Table& table, std::span<const std::string> names) {
  std::vector<size_t> columns;
  for (const std::string& name : names) columns.push_back(table.find(name));
  return columns;
}

/// Such as 99, -999.9 and -8888, or the end of a machine's range.
bool looks_made_up(double value) {
  const double size = std::abs(value);
  if (!(size >= 99) || std::isinf(size)) return false;
  if (size >= 1e30 || value == INT16_MIN || size == INT16_MAX || value == UINT16_MAX ||
      value == INT32_MIN || size == INT32_MAX || value == UINT32_MAX)
    return true;
  // A float32 holds -999.9 to only so many digits.
  std::string digits =
      size == std::round(size) ? fmt::format("{:.0f}", size) : fmt::format("{:.7g}", size);
  std::erase(digits, '.');
  return digits.find_first_not_of(digits[0]) == std::string::npos &&
         (digits[0] == '9' || (digits[0] >= '7' && digits.size() >= 4));
}

/// The lowest and the highest few different numbers of a column, rising, with their counts.
std::vector<std::pair<double, size_t>> ends_of(const Table& table, size_t column) {
  constexpr size_t kEach = 16;
  std::map<double, size_t> ends;
  Bounds middle{HUGE_VAL, -HUGE_VAL};
  table.cells().for_each(column, [&](size_t /*row*/, Cell cell) {
    const double value = table.cells().column(column).number(cell);
    if (!std::isfinite(value) || (value > middle.low && value < middle.high)) return;
    ++ends[value];
    if (ends.size() <= 2 * kEach) return;
    const auto next = ends.erase(std::next(ends.begin(), kEach));
    middle = {std::prev(next)->first, next->first};
  });
  return {ends.begin(), ends.end()};
}

/// The values at the ends of a column that are not of a piece with the rest.
std::vector<double> marks_among(std::span<const std::pair<double, size_t>> ends) {
  constexpr size_t kFewestOthers = 10;
  size_t first = 0;
  size_t last = ends.size() - 1;
  while (first < last && looks_made_up(ends[first].first)) ++first;
  while (first < last && looks_made_up(ends[last].first)) --last;
  if (first == last) return {};
  const auto at = [&](size_t index) { return ends[index].first; };
  // A large number may be a price or a cap, so it must lie further out than a negative one.
  const auto apart = [&](double value, double nearest) {
    if (value < 0 && at(first) >= 0) return true;
    return std::abs(value - nearest) > (value < 0 ? 0.25 : 3) * (at(last) - at(first));
  };
  while (first > 0 && !apart(at(first - 1), at(first))) --first;
  while (last + 1 < ends.size() && !apart(at(last + 1), at(last))) ++last;
  // Any negative whole number may be a mark, if it repeats and the others vary.
  if (last - first > kFewestOthers && ends[first].second >= 3 && at(first) < 0 &&
      at(first) == std::round(at(first))) {
    const double next = at(first + 1);
    const double least_gap =
        next >= 0 ? 2 * (at(first + 1 + kFewestOthers) - next) : 1.5 * (at(last) - next);
    if (next - at(first) > least_gap) ++first;
  }
  std::vector<double> marks;
  for (size_t index = 0; index < ends.size(); ++index) {
    if (index < first || index > last) marks.push_back(at(index));
  }
  return marks;
}

}  // namespace

std::vector<ColumnMark> find_marks(const Table& table, std::span<const size_t> inputs,
                                   std::span<const size_t> targets, const Roles& roles,
                                   const WarningHandler& warn) {
  constexpr size_t kFewestNumbers = 8;
  constexpr size_t kFewClasses = 10;
  constexpr double kLeastSureMark = 9999;
  std::vector<size_t> columns(inputs.begin(), inputs.end());
  if (roles.task != Task::classify) columns.insert(columns.end(), targets.begin(), targets.end());
  const std::vector<ColumnStatistics> all = column_statistics(table, columns);
  std::vector<ColumnMark> marks;
  size_t said = 0;
  for (size_t c = 0; c < columns.size(); ++c) {
    const size_t column = columns[c];
    const bool suspect = looks_made_up(all[c].least) || looks_made_up(all[c].most) ||
                         (all[c].least < 0 && all[c].least == std::round(all[c].least));
    if (!suspect || all[c].words > 0 || all[c].numbers < kFewestNumbers ||
        is_among(table, column, roles.kept) || is_category(table, column, roles))
      continue;
    const auto ends = ends_of(table, column);
    for (const double value : ends.empty() ? std::vector<double>{} : marks_among(ends)) {
      std::vector<size_t> rows;
      table.cells().for_each(column, [&](size_t row, Cell cell) {
        if (table.cells().column(column).number(cell) == value) rows.push_back(row);
      });
      if (c >= inputs.size()) {
        // A mark in the target costs its rows, so a class, or a price or a penalty with a cause, is
        // data. A mark in an input is no cause: an outage marks a whole row.
        const bool made_up = looks_made_up(value);
        const bool is_class =
            roles.task != Task::regress && ends.size() <= kFewClasses && value > 0;
        const bool plausible = !made_up || (value > 0 && value < kLeastSureMark);
        if (is_class || (plausible && are_explained(with_column_marks(table, marks), rows, inputs)))
          continue;
      }
      marks.push_back({table.name(column), value});
      if (!warn || (c < inputs.size() && ++said > kMostNamed)) continue;
      warn(fmt::format(
          "{}: {} is taken for the mark of a missing value, in {} row(s). If it is real, give "
          "--keep {}.",
          table.place(column, rows[0]), value, rows.size(), quote(table.name(column))));
    }
  }
  if (said > kMostNamed) {
    warn(fmt::format("{}: the inputs have {} more such marks. The model lists them all.",
                     table.source(), said - kMostNamed));
  }
  return marks;
}

std::vector<ColumnMark> find_new_marks(const Schema& schema, const Table& table, Roles roles,
                                       const WarningHandler& warn) {
  roles.task = schema.task;
  for (const Variable& input : schema.inputs) {
    if (input.reads_labels() || table.find(input.name) >= table.cells().given_columns())
      roles.kept.push_back(input.name);
  }
  return find_marks(table, positions_of(table, schema.input_columns()),
                    positions_of(table, schema.target_columns()), roles, warn);
}

std::vector<size_t> rows_with_lone_targets(const Schema& schema, const Table& table,
                                           const Roles& roles, const WarningHandler& warn) {
  // Among targets that span decades, a huge one is no outlier.
  if (schema.task == Task::classify || schema.loss == Loss::relative) return {};
  const std::vector<size_t> inputs = positions_of(table, schema.input_columns());
  std::vector<size_t> all;
  for (const Variable& target : schema.targets) {
    const size_t column = table.find(target.name);
    if (is_among(table, column, roles.kept)) continue;
    std::vector<size_t> rows = outlying_rows(table, target, true);
    std::erase_if(rows, [&](size_t row) { return are_explained(table, {&row, 1}, inputs); });
    all.insert(all.end(), rows.begin(), rows.end());
    if (rows.empty() || !warn) continue;
    warn(fmt::format(
        "{}: {} is far outside all the other values, and no input explains it. {} such row(s) are "
        "left out. If they are real, give --keep {}.",
        table.place(column, rows[0]), table.text(column, rows[0]), rows.size(),
        quote(target.name)));
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

std::optional<Table> with_outliers_limited(const Schema& schema, const Table& table,
                                           const Roles& roles, const WarningHandler& warn) {
  const std::vector<size_t> targets = positions_of(table, schema.target_columns());
  Cells cells = table.cells();
  size_t limited = 0;
  for (const Variable& input : schema.inputs) {
    const size_t index = table.find(input.name);
    if (input.kind != Variable::Kind::number || is_among(table, index, roles.kept)) continue;
    const std::vector<size_t> rows = outlying_rows(table, input, false);
    if (rows.empty() || are_explained(table, rows, targets)) continue;
    std::vector<double> others = numbers_in(table, input.name);
    for (const size_t row : rows) others[row] = NAN;
    std::erase_if(others, [](double value) { return std::isnan(value); });
    Column column = cells.column(index);
    Recoding recoding = column.present_recoding();
    recoding.least = std::ranges::min(others);
    recoding.most = std::ranges::max(others);
    for (Cell& cell : recoding.by_text) {
      if (!std::isnan(column.number(cell)))
        cell = Cell(std::clamp(column.number(cell), recoding.least, recoding.most));
    }
    column.recoding = std::make_shared<Recoding>(std::move(recoding));
    cells.replace(index, column);
    if (++limited > kMostNamed || !warn) continue;
    warn(fmt::format(
        "{}: {} is far outside all the other values. {} such cell(s) are limited to their range.",
        table.place(index, rows[0]), table.text(index, rows[0]), rows.size()));
  }
  if (limited > kMostNamed && warn) {
    warn(fmt::format("{}: outliers are limited in {} more column(s).", table.source(),
                     limited - kMostNamed));
  }
  return limited > 0 ? std::optional(Table(std::move(cells))) : std::nullopt;
}

}  // namespace growmlp
