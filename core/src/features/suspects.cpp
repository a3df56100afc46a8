#include "features/suspects.hpp"

#include <fmt/format.h>

#include "features/labels.hpp"
#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

double number_at(const Table& table, size_t column, size_t row) {
  return table.cells().column(column).number(table.cells().at(column, row));
}

/// In lower case. "PassengerId" and "row no." each have two.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (!is_letter(name[i])) continue;
    const bool goes_on = i > 0 && is_letter(name[i - 1]) && (name[i] >= 'a' || name[i - 1] < 'a');
    (goes_on ? words.back() : words.emplace_back()) += ascii_lower(name.substr(i, 1));
  }
  return words;
}

/// Over every `step`-th row, and allowing for rounded cells. Empty if those rows cannot tell.
std::optional<bool> is_straight_line(const Table& table, size_t column, size_t target,
                                     size_t step) {
  constexpr double kUnexplained = 1e-6;
  size_t count = 0;
  std::array<double, 2> means{};
  std::array<double, 3> products{};
  for (size_t row = 0; row < table.rows(); row += step) {
    const double x = number_at(table, column, row) - means[0];
    const double y = number_at(table, target, row) - means[1];
    if (std::isnan(x + y)) continue;
    const double share = 1 / static_cast<double>(++count);
    means = {means[0] + share * x, means[1] + share * y};
    products = {products[0] + (1 - share) * x * x, products[1] + (1 - share) * x * y,
                products[2] + (1 - share) * y * y};
  }
  if (2 * count * step < table.rows()) return false;
  if (products[0] == 0 && products[2] == 0) return std::nullopt;
  return products[1] / products[0] * (products[1] / products[2]) > 1 - kUnexplained;
}

/// Whether each class has one value in the column, and no other class has it.
bool is_recoding(const Table& table, size_t column, size_t target, const LabelIndex& classes) {
  std::map<std::uint64_t, size_t> class_by_value;
  std::map<size_t, std::uint64_t> value_by_class;
  size_t count = 0;
  for (size_t row = 0; row < table.rows(); ++row) {
    const Cell cell = table.cells().at(column, row);
    if (table.cells().column(column).kind(cell) == Text::Kind::missing) continue;
    const double number = table.cells().column(column).number(cell);
    const std::uint64_t value = std::isnan(number) ? cell.key() : Cell(number).key();
    const size_t label = classes(table.cells().at(target, row));
    if (class_by_value.emplace(value, label).first->second != label ||
        value_by_class.emplace(label, value).first->second != value)
      return false;
    ++count;
  }
  return 2 * count >= table.rows() && class_by_value.size() > 1 &&
         count >= 2 * class_by_value.size();
}

}  // namespace

void warn_of_copies(const Schema& schema, const Table& table, std::span<const size_t> inputs,
                    const WarningHandler& warn) {
  constexpr size_t kFewestRows = 10;
  constexpr size_t kSampledRows = 64;
  // The only input cannot be left out.
  if (!warn || inputs.size() < 2 || table.rows() < kFewestRows) return;
  for (const Variable& variable : schema.targets) {
    const size_t target = table.find(variable.name);
    const LabelIndex classes(schema.classes, table.cells().column(target));
    for (const size_t column : inputs) {
      // A sample spares most columns the pass over all rows.
      const bool is_copy =
          schema.task == Task::classify
              ? is_recoding(table, column, target, classes)
              : is_straight_line(table, column, target, table.rows() / kSampledRows + 1) != false &&
                    is_straight_line(table, column, target, 1) == true;
      if (!is_copy) continue;
      warn(fmt::format(
          "{}: column {} is a copy of the target {}. If new rows will not have it, leave it out "
          "with --ignore.",
          table.source(), quote(table.name(column)), quote(variable.name)));
    }
  }
}

void warn_of_spreadsheet_errors(const Table& table, size_t column, const WarningHandler& warn) {
  const Column& own = table.cells().column(column);
  if (!warn || !own.texts) return;
  std::vector<size_t> rows;
  table.cells().for_each(column, [&](size_t row, Cell cell) {
    if (cell.is_text() && is_spreadsheet_error((*own.texts)[cell.text_index()].typed))
      rows.push_back(row);
  });
  if (rows.empty()) return;
  warn(fmt::format("{}: {} is a spreadsheet's error. {} such cell(s) count as missing.",
                   table.place(column, rows[0]), quote(table.text(column, rows[0])), rows.size()));
}

void warn_of_serial_dates(const Table& table, size_t column, const ColumnStatistics& statistics,
                          const WarningHandler& warn) {
  // A spreadsheet counts days from 1900. These are the years 1954 to 2064.
  if (!warn || statistics.least < 20'000 || statistics.most > 60'000) return;
  for (const std::string& word : words_of(table.name(column))) {
    if (word != "date" && word != "day" && word != "datetime" && word != "timestamp") continue;
    return warn(
        fmt::format("{}: column {} seems to hold dates as a spreadsheet's numbers. Save it as "
                    "dates, to get their weekdays and seasons.",
                    table.source(), quote(table.name(column))));
  }
}

void refuse_totals(const Table& table, std::span<const size_t> columns) {
  constexpr size_t kFewestRows = 8;
  constexpr double kRounding = 2e-3;
  constexpr size_t kSampledRows = 64;
  if (table.rows() < kFewestRows) return;
  const size_t last = table.rows() - 1;
  size_t numeric = 0;
  std::vector<size_t> summed;
  for (const size_t column : columns) {
    const double total = number_at(table, column, last);
    // Among many rows a total stands out, which spares the pass over all of them.
    double largest = 0;
    bool varies = false;
    for (size_t row = 0; row < last; row += last / kSampledRows + 1) {
      largest = std::fmax(largest, std::abs(number_at(table, column, row)));
      varies = varies || number_at(table, column, row) != total;
    }
    if (!std::isfinite(total) || !varies) continue;
    ++numeric;
    if (table.rows() > 100'000 && std::abs(total) < 3 * largest) continue;
    double sum = 0;
    table.cells().for_each(column, [&](size_t row, Cell cell) {
      const double value = table.cells().column(column).number(cell);
      sum += row < last && !std::isnan(value) ? value : 0;
    });
    const auto is_sum = [&](double value, double above) {
      return std::abs(value - above) < kRounding * std::abs(value);
    };
    // In data that doubles, the row before is nearly the sum of those above it too.
    const double before = number_at(table, column, last - 1);
    if (is_sum(total, sum) && !(std::abs(2 * before - sum) < 0.1 * std::abs(sum)))
      summed.push_back(column);
  }
  if (summed.size() < 2 || 2 * summed.size() <= numeric) return;
  throw InputError(
      fmt::format("{}: this is the sum of the rows above it. Remove the row of totals, or if it is "
                  "data give --keep-last-row.",
                  table.place(summed[0], last)));
}

std::vector<std::string> last_row_labels(const Table& table, std::span<const size_t> columns) {
  const std::vector<ColumnStatistics> all = column_statistics(table, columns);
  std::vector<std::string> labels;
  for (size_t c = 0; c < columns.size(); ++c) {
    if (all[c].words == 1 && all[c].first_word + 1 == table.rows() && all[c].numbers > 1)
      labels.push_back(table.text(columns[c], all[c].first_word));
  }
  return labels;
}

}  // namespace growmlp
