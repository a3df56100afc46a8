#include "validation/time_order.hpp"

#include <algorithm>
#include <numeric>

#include "features/date_fields.hpp"
#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

constexpr size_t kPeriods = 4;

Table sorted_by_time(const Table& table, std::span<const double> times) {
  if (std::ranges::is_sorted(times)) return table;
  std::vector<size_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](size_t row) { return times[row]; });
  return table.select(rows);
}

}  // namespace

Table in_time_order(const Table& table, const std::string& order, std::optional<DateOrder> dates) {
  if (order == kOwnOrder) return table;
  const size_t index = table.find(order);
  std::vector<double> times(table.rows());
  table.cells().for_each(
      index, [&](size_t row, Cell cell) { times[row] = table.cells().column(index).number(cell); });
  if (holds_dates(table, index)) times = days_in(table, index, dates);
  for (size_t row = 0; row < times.size(); ++row) {
    if (!std::isnan(times[row])) continue;
    throw InputError(table.place(index, row) + ": " + quote(table.text(index, row)) +
                     " gives no order. --order needs numbers or dates. If the rows are in order, "
                     "use --order rows.");
  }
  return sorted_by_time(table, times);
}

Table earliest_first(const Table& table, const Dependence& dependence) {
  if (!dependence.column) return table;
  std::vector<double> times = numbers_in(table, *dependence.column);
  for (size_t row = 0; row < times.size(); ++row) {
    if (std::isnan(times[row])) times[row] = row == 0 ? -HUGE_VAL : times[row - 1];
  }
  return sorted_by_time(table, times);
}

double period_weight(size_t fold) {
  return 2.0 * static_cast<double>(kPeriods - fold) / (kPeriods + 1);
}

Split forward_validation(const Part& rows) {
  const size_t count = rows.table.rows();
  // The earliest third is only trained on.
  const size_t length = count * 2 / 3 / kPeriods;
  if (length == 0) throw InputError("--order needs at least six rows.");
  // Every fold is evaluated, since each holds out a different period.
  Split split{.parts = {}, .folds = {}, .rarest_rows = 1, .validation = Validation::later_rows};
  for (size_t part = 0; part < kPeriods; ++part) {
    split.parts.push_back({rows.table.slice(count - (part + 1) * length, length), rows.weighting});
    split.folds.push_back(kAllParts << (part + 1));
  }
  split.parts.push_back({rows.table.slice(0, count - kPeriods * length), rows.weighting});
  return split;
}

}  // namespace growmlp
