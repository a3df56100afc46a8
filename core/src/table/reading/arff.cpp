// Weka's Attribute-Relation File Format, dense or sparse.
#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/reading/arff_dates.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp::reading {
namespace {

class ArffReader {
 public:
  ArffReader(std::string_view text, const std::string& source) : text_(text), source_(source) {}

  bool starts_with_relation() { return next_line() && take_keyword("@relation"); }

  Table read(const WarningHandler& warn) {
    while (next_line() && take_keyword("@attribute")) read_attribute();
    if (!take_keyword("@data") || names_.empty())
      fail("@attribute lines and then @data must follow @relation");
    RowStore rows(source_, std::vector<CellForm>(names_.size()));
    std::vector<std::string> row;
    while (next_line()) {
      take('{') ? read_sparse(row) : read_dense(row);
      for (const auto& [c, pattern] : dates_) {
        const auto standard =
            row[c].empty() ? std::optional(row[c]) : pattern.standard_form(row[c]);
        if (!standard) {
          fail(fmt::format("{} does not follow the date format of {}", quote(row[c]),
                           quote(names_[c])));
        }
        row[c] = *standard;
      }
      rows.add(line_, [&](size_t c) -> const std::string& { return row[c]; });
    }
    Cells cells = rows.finish(names_, true, 0, warn);
    for (size_t c = 0; c < names_.size(); ++c) declare(cells, c, declared_[c]);
    return Table(std::move(cells));
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}.", source_, line_, cause));
  }

  bool at_end() {
    rest_ = trimmed(rest_);
    return rest_.empty() || rest_[0] == '%';
  }

  /// Past blank lines and comments.
  bool next_line() {
    for (rest_ = {}; at_end(); ++line_) {
      if (text_.empty()) return false;
      const std::string_view start = text_.substr(0, kLongestRecord);
      const auto end =
          std::ranges::find_if(start, [](char byte) { return byte == '\n' || byte == '\r'; });
      rest_ = {start.begin(), end};
      if (rest_.size() == kLongestRecord) {
        ++line_;
        fail(fmt::format("the line is over the limit of {} MB", kLongestRecord / 1'000'000));
      }
      text_.remove_prefix(rest_.size());
      text_.remove_prefix(text_.starts_with("\r\n") ? 2 : std::min<size_t>(text_.size(), 1));
    }
    return true;
  }

  bool take(char mark) {
    const bool found = !at_end() && rest_[0] == mark;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  bool take_keyword(std::string_view word) {
    const bool found =
        ascii_lower(rest_.substr(0, std::min(rest_.find_first_of(" \t"), word.size() + 1))) == word;
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  /// A bare ? gives an empty one.
  std::string take_value() {
    const char quote_mark = take('\'') ? '\'' : take('"') ? '"' : 0;
    std::string value;
    if (quote_mark == 0) {
      value = rest_.substr(0, rest_.find_first_of(" \t,{}"));
      if (at_end() || value.empty()) fail("a value is lacking");
      rest_.remove_prefix(value.size());
      return value == "?" ? "" : value;
    }
    for (; !rest_.starts_with(quote_mark); rest_.remove_prefix(1)) {
      const bool escaped = rest_.starts_with('\\');
      if (rest_.size() < (escaped ? 3 : 2)) fail("a quote is never closed");
      if (escaped) rest_.remove_prefix(1);
      const size_t control =
          escaped ? std::string_view("ntr").find(rest_[0]) : std::string_view::npos;
      value += control == std::string_view::npos ? rest_[0] : "\n\t\r"[control];
    }
    rest_.remove_prefix(1);
    return value;
  }

  void read_attribute() {
    if (names_.size() == kMostColumns) fail(too_many_columns());
    if (names_.emplace_back(take_value()).empty()) fail("the attribute has no name");
    using enum Column::Declared;
    const bool nominal = take('{');
    const std::string first = take_value();
    const std::string type = nominal ? "" : ascii_lower(first);
    if (type == "relational") fail("a relational attribute is not a column");
    declared_.push_back(nominal            ? category
                        : type == "string" ? text
                        : type == "date"   ? nothing
                                           : numbers);
    // What a sparse row leaves out is 0, which for labels means the first.
    zeros_.push_back(nominal ? first : declared_.back() == numbers ? "0" : "");
    if (type != "date") return;
    const std::string format = at_end() ? "" : take_value();
    // With no format, the dates are in ISO 8601 already.
    if (format.empty()) return;
    const std::optional<DatePattern> pattern = DatePattern::of(format);
    if (!pattern)
      fail(fmt::format("the date format {} has a letter that is not read", quote(format)));
    dates_.emplace_back(names_.size() - 1, *pattern);
  }

  void read_dense(std::vector<std::string>& row) {
    for (row.clear(); !at_end() && row.size() <= names_.size(); take(',')) {
      if (take('{')) fail("a row's weight must be a column, for --weights");
      row.push_back(take_value());
    }
    if (row.size() != names_.size())
      fail(fmt::format("the row does not have one value for each of {} attributes", names_.size()));
  }

  void read_sparse(std::vector<std::string>& row) {
    sparse_cells_ += names_.size();
    if (sparse_cells_ > kMostSparseCells)
      fail(fmt::format("sparse rows may stand for at most {} cells", kMostSparseCells));
    for (row = zeros_; !take('}'); take(',')) {
      const double index = parse_number(take_value()).value_or(-1);
      if (index < 0 || index >= static_cast<double>(row.size()) || index != std::round(index))
        fail("an attribute's index is out of range");
      row[static_cast<size_t>(index)] = take_value();
    }
    if (!at_end()) fail("a row's weight must be a column, for --weights");
  }

  std::string_view text_;
  const std::string& source_;
  /// What is left of this line.
  std::string_view rest_;
  size_t line_ = 0;
  std::vector<std::string> names_;
  std::vector<Column::Declared> declared_;
  std::vector<std::pair<size_t, DatePattern>> dates_;
  std::vector<std::string> zeros_;
  size_t sparse_cells_ = 0;
};

}  // namespace

std::optional<Table> read_arff(std::string_view text, const std::string& source,
                               const WarningHandler& warn) {
  ArffReader reader(text, source);
  return reader.starts_with_relation() ? std::optional(reader.read(warn)) : std::nullopt;
}

}  // namespace growmlp::reading
