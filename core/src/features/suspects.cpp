#include "features/suspects.hpp"

#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

double number_at(const Table& table, size_t column, size_t row) {
  return table.cells().column(column).number(table.cells().at(column, row));
}

/// Such as 99 and -999.9.
bool is_all_nines(double value) {
  return std::abs(value) >= 99 &&
         fmt::format("{}", value).find_first_not_of("-9.") == std::string::npos;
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

}  // namespace

void warn_of_sentinel(const Table& table, size_t column, const ColumnStatistics& statistics,
                      const WarningHandler& warn) {
  constexpr size_t kSampledRows = 4000;
  constexpr size_t kFewestOthers = 10;
  constexpr std::ptrdiff_t kFewestRepeats = 3;
  if (!warn) return;
  std::vector<double> sample;
  for (size_t row = 0; row < table.rows(); row += table.rows() / kSampledRows + 1) {
    if (const double value = number_at(table, column, row); !std::isnan(value))
      sample.push_back(value);
  }
  const std::array repeats{std::ranges::count(sample, statistics.least),
                           std::ranges::count(sample, statistics.most)};
  if (std::ranges::max(repeats) < kFewestRepeats) return;
  std::erase_if(
      sample, [&](double value) { return value == statistics.least || value == statistics.most; });
  std::ranges::sort(sample);
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  if (sample.size() < kFewestOthers) return;
  for (const bool low : {true, false}) {
    const double value = low ? statistics.least : statistics.most;
    const double gap = std::abs(value - (low ? sample.front() : sample.back()));
    // A number that looks made up need not lie as far out.
    const bool typical =
        is_all_nines(value) || (value < 0 && value == std::round(value) && sample.front() >= 0);
    if (repeats.at(low ? 0 : 1) < kFewestRepeats ||
        gap < (typical ? 0.25 : 1.5) * (sample.back() - sample.front()))
      continue;
    std::vector<size_t> rows;
    table.cells().for_each(column, [&](size_t row, Cell cell) {
      if (table.cells().column(column).number(cell) == value) rows.push_back(row);
    });
    warn(
        fmt::format("{}: {} stands in {} rows, far from the other values. If it means no value, "
                    "give --missing={}.",
                    table.place(column, rows[0]), value, rows.size(), value));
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
    if (word != "date" && word != "datetime" && word != "timestamp") continue;
    return warn(
        fmt::format("{}: column {} seems to hold dates as a spreadsheet's numbers. Save it as "
                    "dates, to get their weekdays and seasons.",
                    table.source(), quote(table.name(column))));
  }
}

bool is_identifier_name(std::string_view name) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {"id",         "uid",    "index", "idx",         "key",    "no",       "nr",
       "num",        "number", "row",   "rowid",       "rownum", "rownames", "serial",
       "identifier", "record", "obs",   "observation", "sno",    "unnamed"});
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return name == "#" || name == "№";
  return words[0] == "id" || std::ranges::count(kEndings, words.back()) > 0;
}

bool counts_rows(const Table& table, size_t column, const ColumnStatistics& statistics) {
  constexpr size_t kFewestRows = 10;
  // An identifier keeps its gaps in a table that is a sample of another.
  const double sparsest = is_identifier_name(table.name(column)) ? 100 : 1;
  const double places = statistics.most - statistics.least + 1;
  const auto rows = static_cast<double>(statistics.numbers);
  if (statistics.numbers < kFewestRows || statistics.words > 0 ||
      !(places >= rows && places <= sparsest * rows))
    return false;
  std::vector<bool> seen(static_cast<size_t>(places));
  for (size_t row = 0; row < table.rows(); ++row) {
    const double value = number_at(table, column, row);
    if (std::isnan(value)) continue;
    const auto place = static_cast<size_t>(value - statistics.least);
    if (value != std::round(value) || seen[place]) return false;
    seen[place] = true;
  }
  return true;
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
