#include "validation/time_order.hpp"

#include <algorithm>
#include <numeric>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

/// Such as 2004-03-10, which sorts as text does. 10/03/2004 and 2004-3-1 would not.
bool starts_with_year(std::string_view text) {
  const auto digits = [&](size_t first, size_t count) {
    return text.size() >= first + count &&
           text.substr(first, count).find_first_not_of("0123456789") == std::string_view::npos;
  };
  return digits(0, 4) && !digits(4, 1) && digits(5, 2) && (text.size() == 7 || digits(8, 2));
}

}  // namespace

Table in_time_order(const Table& table, const std::string& order) {
  if (order == kOwnOrder) return table;
  const size_t index = table.find(order);
  const Column& column = table.cells().column(index);
  std::vector<double> numbers(table.rows());
  std::vector<std::string> dates;
  table.cells().for_each(index, [&](size_t row, Cell cell) {
    numbers[row] = column.number(cell);
    if (std::isnan(numbers[0])) dates.push_back(column.text(cell));
    if (dates.empty() ? !std::isnan(numbers[row]) : starts_with_year(dates.back())) return;
    throw InputError(table.place(index, row) + ": " + quote(column.text(cell)) +
                     " gives no order. --order needs numbers, or dates such as 2004-03-10. If the "
                     "rows are in order, use --order rows.");
  });
  std::vector<size_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, [&](size_t a, size_t b) {
    return dates.empty() ? numbers[a] < numbers[b] : dates[a] < dates[b];
  });
  return table.select(rows);
}

Split forward_validation(const Part& rows) {
  constexpr size_t kStretches = 4;
  const size_t count = rows.table.rows();
  // The earliest third is only trained on.
  const size_t length = count * 2 / 3 / kStretches;
  if (length == 0) throw InputError("--order needs at least six rows.");
  // Every fold is judged, since each meets another time.
  Split split{.parts = {}, .folds = {}, .rarest_rows = 1, .in_time = true};
  for (size_t part = 0; part < kStretches; ++part) {
    split.parts.push_back({rows.table.slice(count - (part + 1) * length, length), rows.weighting});
    split.folds.push_back(kAllParts << (part + 1));
  }
  split.parts.push_back({rows.table.slice(0, count - kStretches * length), rows.weighting});
  return split;
}

}  // namespace growmlp
