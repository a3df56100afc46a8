#include "growmlp/csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>

#include "data/files.hpp"
#include "data/text.hpp"
#include "growmlp/error.hpp"

namespace growmlp {
namespace {

/// Splits text into records with libcsv, line by line so that a fault has a line number.
class Records {
 public:
  Records(std::string source, std::string_view text) : source_(std::move(source)), rest_(text) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  }
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records() { csv_free(&parser_); }

  /// Moves to the next record, past blank lines. False at the end.
  bool next() {
    cells_.clear();
    complete_ = false;
    bool started = false;
    while (!complete_ && !rest_.empty()) {
      const std::string_view line = take_line();
      if (!started) first_line_ = line_;
      started = started || line.find_first_not_of(" \t\r\n") != std::string_view::npos;
      if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_end, this) != line.size()) {
        fail(cells_.size(), "a quote is out of place. Quote the whole cell, and double any inside");
      }
    }
    if (!complete_ && csv_fini(&parser_, on_cell, on_end, this) != 0) {
      fail(cells_.size(), "a quote is never closed");
    }
    return complete_;
  }

  const std::vector<std::string>& cells() const { return cells_; }
  size_t line() const { return first_line_; }

  [[noreturn]] void fail(size_t column, std::string_view cause) const {
    throw InputError(
        fmt::format("{}, line {}, column {}: {}.", source_, first_line_, column + 1, cause));
  }

 private:
  std::string_view take_line() {
    size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size() - 1);
    if (rest_.substr(end).starts_with("\r\n")) ++end;
    const std::string_view line = rest_.substr(0, end + 1);
    rest_.remove_prefix(line.size());
    ++line_;
    return line;
  }

  static void on_cell(void* text, size_t length, void* self) {
    static_cast<Records*>(self)->cells_.emplace_back(static_cast<const char*>(text), length);
  }
  static void on_end(int /*terminator*/, void* self) {
    static_cast<Records*>(self)->complete_ = true;
  }

  std::string source_;
  std::string_view rest_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool complete_ = false;
  size_t line_ = 0;
  size_t first_line_ = 0;
};

/// Refuses a first line that would be a misreading if taken for comma-separated names.
void check_header(const Records& records) {
  const auto& names = records.cells();
  size_t values = 0;
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    if (!is_utf8(name) || name.find('\0') != std::string::npos) {
      records.fail(column, "this is not UTF-8 text. Save the table as CSV in UTF-8");
    }
    // 0, 1, 2... are the names that pandas gives unnamed columns.
    values += static_cast<size_t>(parse_number(name) && name != std::to_string(column));
  }
  if (names.size() == 1 && names[0].find_first_of(";\t|") != std::string::npos) {
    records.fail(0, "the columns are not separated by commas. Save the table with commas");
  }
  if (values > 0 && 2 * values >= names.size()) {
    records.fail(0, "the first line holds numbers. It must name the columns, in words");
  }
}

}  // namespace

Table read_csv(const std::filesystem::path& path) {
  const std::string contents = read_file(path);
  std::string_view text = contents;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  Records records(path.string(), text);
  if (!records.next()) throw InputError(fmt::format("{}: the file is empty.", path.string()));
  check_header(records);
  const std::vector<std::string> names = records.cells();
  const size_t header_line = records.line();
  std::vector<TextCells> columns(names.size());
  std::vector<size_t> lines;
  while (records.next()) {
    const auto& cells = records.cells();
    if (cells.size() != names.size()) {
      records.fail(std::min(cells.size(), names.size()),
                   fmt::format("the row has {} cells, but the header on line {} has {}",
                               cells.size(), header_line, names.size()));
    }
    for (size_t c = 0; c < cells.size(); ++c) columns[c].push_back(cells[c]);
    lines.push_back(records.line());
  }
  Table table(path.string(), std::move(lines));
  for (size_t c = 0; c < names.size(); ++c) table.add_column(names[c], std::move(columns[c]));
  return table;
}

}  // namespace growmlp
