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
  const bool matters = evidence.ambiguous || evidence.day_first > 0;
  return given || matters ? given : DateOrder::day_first;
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

}  // namespace

bool holds_dates(const Table& table, size_t column) {
  if (!DateEvidence(table.cells().column(column)).are_dates()) return false;
  const ColumnStatistics statistics = column_statistics(table, {&column, 1})[0];
  return statistics.words > statistics.numbers;
}

std::vector<DateField> find_date_fields(const Table& table, size_t column,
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

  std::vector<DateField> fields;
  const auto add = [&](Part part, std::string_view ending) {
    if (!(span_of(each([&](const Moment& at) { return at.field(part); })) > 0)) return;
    std::string name = fmt::format("{}_{}", table.name(column), ending);
    while (table.cells().position(name).value_or(SIZE_MAX) < table.cells().given_columns())
      name += '_';
    fields.push_back({name, table.name(column), part, evidence.order() ? evidence.order() : given});
  };
  add(Part::hour, "hour");
  if (span >= kDaysForWeekdays) add(Part::weekday, "weekday");
  if (span >= kDaysForSeasons) add(Part::day_of_year, "day_of_year");
  return fields.empty() && order ? leave_out("its dates show no time of day, week or season")
                                 : fields;
}

Table with_date_fields(const Table& table, std::span<const DateField> fields) {
  Cells cells = table.cells();
  std::map<size_t, DateEvidence> evidence_by_column;
  for (const DateField& field : fields) {
    const auto column = cells.position(field.column);
    if (!column || cells.position(field.name).value_or(0) >= cells.given_columns()) continue;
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
                      column_of_moments(own, order.value_or(DateOrder::day_first),
                                        [&](const Moment& at) { return at.field(field.part); }));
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
