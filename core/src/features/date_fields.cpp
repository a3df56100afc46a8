#include "features/date_fields.hpp"

#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/column_statistics.hpp"
#include "table/dates.hpp"

namespace growmlp {
namespace {

using Part = DateField::Part;

/// Empty if it matters and is unknown.
std::optional<DateOrder> order_of(const DateEvidence& evidence, std::optional<DateOrder> given) {
  if (evidence.order()) return evidence.order();
  if (given) return given;
  const bool matters = evidence.ambiguous || evidence.day_first > 0;
  return matters ? evidence.order_by_spacing : DateOrder::day_first;
}

std::string ambiguity(const Table& table, size_t column, const DateEvidence& evidence) {
  return fmt::format("{}, column {}: {}. Give --dates dmy or --dates mdy", table.source(),
                     quote(table.name(column)),
                     evidence.day_first > 0 ? "some dates have the day first, and some the month"
                                            : quote(evidence.ambiguous.value_or("")) +
                                                  " could have its day or its month first");
}

std::vector<double> numbers_of(const Table& table, size_t column, Column view) {
  Cells cells = table.cells();
  cells.replace(column, std::move(view));
  std::vector<double> numbers(table.rows());
  cells.read_numbers(column, 0, numbers);
  return numbers;
}

/// The greatest less the least, without NaNs.
double span_of(std::span<const double> values) {
  double least = NAN;
  double most = NAN;
  for (const double value : values)
    std::tie(least, most) = std::pair(std::fmin(least, value), std::fmax(most, value));
  return most - least;
}

void warn_of_other_cells(const Table& table, size_t column, std::span<const double> days,
                         const WarningHandler& warn) {
  std::vector<size_t> rows;
  const Column& own = table.cells().column(column);
  table.cells().for_each(column, [&](size_t row, Cell cell) {
    if (std::isnan(days[row]) &&
        (own.kind(cell) == Text::Kind::word || own.kind(cell) == Text::Kind::number))
      rows.push_back(row);
  });
  if (rows.empty()) return;
  warn(fmt::format("{}: {} is not a date like the others. {} such cell(s) count as missing.",
                   table.place(column, rows[0]), quote(table.text(column, rows[0])), rows.size()));
}

std::string field_name(const Table& table, std::string name) {
  while (table.cells().position(name).value_or(SIZE_MAX) < table.cells().given_columns())
    name += '_';
  return name;
}

/// Sets the field's offsets and origin. They come from all the column's texts, so that every
/// selection of a table's rows agrees on them.
void find_clocks_and_origin(const Column& column, DateOrder order, DateField& field) {
  std::map<double, size_t> counts;
  field.origin = HUGE_VAL;
  column_of_moments(column, order, [&](const Moment& at) {
    if (at.offset_hours) ++counts[*at.offset_hours];
    if (at.day) field.origin = std::min(field.origin, Moment{at.day}.days());
    return 0.0;
  });
  for (const auto& [offset, count] : counts) field.utc_offsets.push_back(offset);
  std::ranges::stable_sort(field.utc_offsets, std::greater{},
                           [&](double offset) { return counts.at(offset); });
}

Column column_of_field(const Column& dates, DateOrder order, const DateField& field) {
  return column_of_moments(dates, order, [&](const Moment& at) {
    return at.on_clocks(field.utc_offsets).field(field.part) - field.origin;
  });
}

/// From the two columns' elapsed times. Empty unless the cells have both.
std::optional<Column> column_of_gap(const Cells& cells, const DateField& gap,
                                    std::span<const DateField> fields) {
  // A column is indexed by stored row, and the table may be a selection of those.
  size_t stored = 0;
  const Runs& rows = cells.stored_rows();
  rows.for_each(0, rows.size(),
                [&](size_t first, size_t count) { stored = std::max(stored, first + count); });
  std::vector<double> days(stored);
  for (const auto& end : {std::pair(gap.column, 1.0), std::pair(gap.since, -1.0)}) {
    const auto elapsed = std::ranges::find_if(fields, [&](const DateField& field) {
      return field.part == Part::elapsed && field.column == end.first;
    });
    const auto index = elapsed == fields.end() ? std::nullopt : cells.position(elapsed->name);
    if (!index) return std::nullopt;
    cells.for_each(*index, [&](size_t row, Cell cell) {
      days[rows[row]] += end.second * (cells.column(*index).number(cell) + elapsed->origin);
    });
  }
  // Rounding must not make a fixed gap seem to vary.
  constexpr double kSecondsInDay = 86'400;
  for (double& value : days) value = std::round(value * kSecondsInDay) / kSecondsInDay;
  return column_of(std::move(days), Column::Type::float64);
}

std::vector<DateField> fields_of_column(const Table& table, size_t column,
                                        std::optional<DateOrder> given,
                                        const WarningHandler& warn) {
  // Over a shorter span, a field would only tell the rows' order.
  constexpr double kDaysForWeekdays = 7;
  constexpr double kDaysForSeasons = 60;
  const Column& own = table.cells().column(column);
  const auto say = [&](const std::string& message) {
    if (warn) warn(message);
  };
  const auto leave_out = [&](std::string_view reason) {
    say(fmt::format("{}: column {} is left out, since {}.", table.source(),
                    quote(table.name(column)), reason));
    return std::vector<DateField>{};
  };
  if (own.texts->overflowed())
    return leave_out(fmt::format("it has over {} different dates", kMostTexts));
  const DateEvidence evidence(own);
  const std::optional<DateOrder> order = order_of(evidence, given);
  const auto each = [&](const auto& number) {
    return numbers_of(table, column,
                      column_of_moments(own, order.value_or(DateOrder::day_first), number));
  };
  const double span =
      order ? span_of(each([](const Moment& at) { return at.day ? at.days() : NAN; })) : 0;
  if (order && warn) warn_of_other_cells(table, column, each(&Moment::days), warn);
  if (!order) say(ambiguity(table, column, evidence) + ". Until then the dates are left out.");

  DateField common{.name = {}, .column = table.name(column)};
  if (evidence.order() || given || evidence.ambiguous) common.order = order;
  find_clocks_and_origin(own, order.value_or(DateOrder::day_first), common);
  std::vector<DateField> fields;
  const auto add = [&](Part part, std::string_view ending) {
    if (!(span_of(each([&](const Moment& at) { return at.field(part); })) > 0)) return;
    DateField& field = fields.emplace_back(common);
    field.name = field_name(table, fmt::format("{}_{}", field.column, ending));
    field.part = part;
    if (part != Part::elapsed) field.origin = 0;
  };
  add(Part::hour, "hour");
  if (span >= kDaysForWeekdays) add(Part::weekday, "weekday");
  if (span >= kDaysForSeasons) add(Part::day_of_year, "day_of_year");
  if (span > 0) add(Part::elapsed, "elapsed");
  return fields.empty() && order ? leave_out("its dates are all the same") : fields;
}

}  // namespace

bool holds_dates(const Table& table, size_t column) {
  if (!DateEvidence(table.cells().column(column)).are_dates()) return false;
  const ColumnStatistics statistics = column_statistics(table, {&column, 1})[0];
  return statistics.words > statistics.numbers;
}

std::vector<DateField> find_date_fields(const Table& table, std::span<const size_t> columns,
                                        std::optional<DateOrder> given,
                                        const WarningHandler& warn) {
  // Only near columns are paired, so that the gaps grow no faster than the columns.
  constexpr size_t kMostPartners = 3;
  std::vector<DateField> fields;
  std::vector<std::string> dated;
  for (const size_t column : columns) {
    std::ranges::move(fields_of_column(table, column, given, warn), std::back_inserter(fields));
    if (fields.empty() || fields.back().part != Part::elapsed) continue;
    if (fields.back().column == table.name(column)) dated.push_back(table.name(column));
  }
  // A gap of days between dates that span years is too fine to be learnt from their elapsed times.
  for (size_t later = 1; later < dated.size(); ++later) {
    for (size_t earlier = later - std::min(later, kMostPartners); earlier < later; ++earlier) {
      fields.push_back({.name = field_name(table, dated[later] + "_since_" + dated[earlier]),
                        .column = dated[later],
                        .part = Part::gap,
                        .since = dated[earlier]});
    }
  }
  return fields;
}

Table with_date_fields(const Table& table, std::span<const DateField> fields) {
  Cells cells = table.cells();
  std::map<size_t, DateEvidence> evidence_by_column;
  for (const DateField& field : fields) {
    const auto column = cells.position(field.column);
    if (!column || cells.position(field.name).value_or(0) >= cells.given_columns()) continue;
    if (field.part == Part::gap) {
      if (const auto gap = column_of_gap(cells, field, fields)) cells.add_derived(field.name, *gap);
      continue;
    }
    const Column own = cells.column(*column);
    const DateEvidence& evidence = evidence_by_column.try_emplace(*column, own).first->second;
    const auto order = order_of(evidence, field.order);
    if (!order && field.part != Part::hour)
      throw InputError(ambiguity(table, *column, evidence) + ".");
    if (own.texts && own.texts->overflowed()) {
      throw InputError(
          fmt::format("{}, column {}: it has over {} different dates. Split the table.",
                      table.source(), quote(field.column), kMostTexts));
    }
    for (size_t row = 0; evidence.moments == 0 && row < table.rows(); ++row) {
      const Text::Kind kind = own.kind(cells.at(*column, row));
      if (kind != Text::Kind::word && kind != Text::Kind::number) continue;
      throw InputError(fmt::format("{}: {} is not a date or a time, such as 2024-03-10 14:30.",
                                   table.place(*column, row), quote(table.text(*column, row))));
    }
    cells.add_derived(field.name,
                      column_of_field(own, order.value_or(DateOrder::day_first), field));
  }
  return Table(std::move(cells));
}

std::vector<double> days_in(const Table& table, size_t column, std::optional<DateOrder> given) {
  const Column& own = table.cells().column(column);
  const DateEvidence evidence(own);
  const auto order = order_of(evidence, given);
  if (!order) throw InputError(ambiguity(table, column, evidence) + ".");
  return numbers_of(table, column, column_of_moments(own, *order, &Moment::days));
}

}  // namespace growmlp
