#include "features/units.hpp"

#include <fmt/format.h>

#include <set>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/dates.hpp"

namespace growmlp {
namespace {

/// What a column's different words are, if taken for durations.
struct DurationEvidence {
  static constexpr size_t kFew = 10;
  size_t words = 0;
  size_t durations = 0;
  bool has_fraction = false;
  bool exceeds_clock = false;

  explicit DurationEvidence(const Column& column) {
    constexpr size_t kEnoughWords = 1000;
    // The greatest first part of m:ss and of h:mm:ss.
    std::array<double, 2> leads{-1, -1};
    for (const Cell cell : column.present_recoding().by_text) {
      if (words >= kEnoughWords && 2 * durations < words) return;
      if (column.kind(cell) != Text::Kind::word) continue;
      const std::string& typed = (*column.texts)[cell.text_index()].typed;
      const std::optional<double> seconds = parse_duration(typed);
      words += seconds && is_like_a_ratio(typed) ? 0 : 1;
      if (!seconds || is_like_a_ratio(typed)) continue;
      ++durations;
      has_fraction = has_fraction || *seconds != std::round(*seconds);
      exceeds_clock = exceeds_clock || !parse_moment(typed, DateOrder::day_first);
      const bool has_hours = std::ranges::count(typed, ':') == 2;
      double& lead = leads.at(has_hours ? 1 : 0);
      lead = std::max(lead, std::floor(*seconds / (has_hours ? 3600 : 60)));
    }
    // 23:10 beside 1:02:03.
    exceeds_clock = exceeds_clock || (leads[1] >= 0 && 2 * leads[1] < leads[0]);
  }

  bool are_many() const { return durations > kFew && 2 * durations > words; }
  bool are_all() const { return durations > 0 && durations == words; }
};

Column seconds_of(Column column) {
  Recoding recoding = column.present_recoding();
  for (Cell& cell : recoding.by_text) {
    const auto seconds =
        column.kind(cell) == Text::Kind::word ? parse_duration(column.text(cell)) : std::nullopt;
    if (seconds) cell = Cell(*seconds);
  }
  column.recoding = std::make_shared<Recoding>(std::move(recoding));
  return column;
}

/// A clock rises through the rows, evenly or late in the day. Sorted results of a race do neither.
bool is_running_clock(const Table& table, size_t column) {
  constexpr double kLongestRace = 6 * 3600;
  constexpr size_t kEnoughRows = 10'000;
  Cells cells = table.slice(0, std::min(table.rows(), kEnoughRows)).cells();
  cells.replace(column, seconds_of(cells.column(column)));
  std::vector<double> steps;
  double last = NAN;
  double least = INFINITY;
  cells.for_each(column, [&](size_t /*row*/, Cell cell) {
    if (cell.is_text() || std::isnan(cell.number())) return;
    if (!std::isnan(last) && cell.number() != last) steps.push_back(cell.number() - last);
    least = std::min(least, last = cell.number());
  });
  std::ranges::sort(steps);
  const auto step_at = [&](size_t tenths) { return steps[steps.size() * tenths / 10]; };
  return !steps.empty() && step_at(1) > 0 && (least > kLongestRace || step_at(8) <= 2 * step_at(2));
}

std::set<std::string> columns_of_numbers(const Schema& schema) {
  std::set<std::string> names;
  for (const Variable& input : schema.inputs) {
    if (input.kind == Variable::Kind::number) names.insert(input.name);
  }
  for (const Variable& target : schema.targets) {
    if (schema.task == Task::regress) names.insert(target.name);
  }
  return names;
}

std::string unit_of(const Table& table, const std::string& name) {
  const auto column = table.cells().position(name);
  const auto& texts = column ? table.cells().column(*column).texts : nullptr;
  return texts ? texts->unit() : "";
}

}  // namespace

bool holds_durations(const Table& table, size_t column) {
  const DurationEvidence evidence(table.cells().column(column));
  if (!evidence.are_many() && !evidence.are_all()) return false;
  return evidence.exceeds_clock || (evidence.has_fraction && !is_running_clock(table, column));
}

bool holds_times(const Table& table, size_t column, bool however_few) {
  const DurationEvidence evidence(table.cells().column(column));
  return evidence.are_many() || (however_few && evidence.are_all());
}

bool holds_timings(const Table& table, size_t column) {
  const DurationEvidence evidence(table.cells().column(column));
  return evidence.are_many() && (evidence.exceeds_clock || !is_running_clock(table, column));
}

void add_units(Schema& schema, const Table& table) {
  for (const std::string& name : columns_of_numbers(schema)) {
    if (std::string unit = unit_of(table, name);
        !unit.empty() && std::ranges::count(schema.units, name, &ColumnUnit::column) == 0)
      schema.units.push_back({name, std::move(unit)});
  }
}

Table with_durations(const Table& table, std::span<const ColumnUnit> units) {
  if (std::ranges::count(units, kDurationUnit, &ColumnUnit::unit) == 0) return table;
  Cells cells = table.cells();
  for (const auto& [name, unit] : units) {
    const auto column = unit == kDurationUnit ? cells.position(name) : std::nullopt;
    if (!column || !cells.column(*column).texts) continue;
    if (cells.column(*column).texts->overflowed()) {
      throw InputError(
          fmt::format("{}, column {}: it has over {} different durations. Give them as seconds.",
                      table.source(), quote(name), kMostTexts));
    }
    cells.replace(*column, seconds_of(cells.column(*column)));
  }
  return Table(std::move(cells));
}

void require_known_units(const Schema& schema, const Table& table) {
  std::optional<std::set<std::string>> numeric;
  for (size_t column = 0; column < table.cells().given_columns(); ++column) {
    const auto& texts = table.cells().column(column).texts;
    if (!texts || texts->unit().empty()) continue;
    if (!numeric) numeric = columns_of_numbers(schema);
    const auto name = std::ranges::find(*numeric, column,
                                        [&](auto& each) { return table.cells().position(each); });
    if (name == numeric->end()) continue;
    const auto known = std::ranges::find(schema.units, *name, &ColumnUnit::column);
    const bool has_one = known != schema.units.end();
    // A spreadsheet shows a currency that its workbook does not hold.
    if (has_one ? is_same_unit(known->unit, texts->unit()) : is_amounts_sign(texts->unit()))
      continue;
    throw InputError(fmt::format(
        "{}, column {}: its unit is {}, and in training it had {}. Convert it.", table.source(),
        quote(*name), quote(texts->unit()), has_one ? quote(known->unit) : "none"));
  }
}

}  // namespace growmlp
