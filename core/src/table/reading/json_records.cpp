// JSON Lines, and a JSON array of records.
#include <fmt/format.h>

#include <list>
#include <nlohmann/json.hpp>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/notation.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/records.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp::reading {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

/// Between records, comments and Markdown fences are passed over too.
std::string_view from_next_token(std::string_view text) {
  for (;; text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()))) {
    text.remove_prefix(std::min(text.find_first_not_of(kJsonSpace), text.size()));
    if (comment_sign(text) == 0 && !text.starts_with("```")) return text;
  }
}

/// Python writes NaN, which JSON lacks, for a missing number.
Bytes with_nan_as_null(std::string_view text) {
  if (text.find("NaN") == std::string_view::npos) return {text};
  Spool spool;
  bool quoted = false;
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quoted && text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && text.substr(i).starts_with("NaN")) {
      spool.append(text.substr(copied, i - copied));
      spool.append("null");
      copied = i + 3;
    }
  }
  spool.append(text.substr(copied));
  return spool.finish();
}

/// Takes the letters that the parser reads off a text, so that the next record starts where it
/// stopped.
struct Consumer {
  using iterator_category = std::input_iterator_tag;  // NOLINT(readability-identifier-naming)
  using value_type = char;                            // NOLINT(readability-identifier-naming)
  using difference_type = std::ptrdiff_t;             // NOLINT(readability-identifier-naming)
  using pointer = const char*;                        // NOLINT(readability-identifier-naming)
  using reference = char;                             // NOLINT(readability-identifier-naming)

  std::string_view* text;

  char operator*() const { return text->front(); }
  Consumer& operator++() {
    text->remove_prefix(1);
    return *this;
  }
  bool operator==(const Consumer& /*end*/) const { return text->empty(); }
};

struct JsonCell {
  std::string name;
  double number = NAN;
  std::string text{};
};

/// Reads one record at a time. What is nested gets a name such as "gyro.x" or "bands.0".
class JsonRecords {
 public:
  JsonRecords(std::string_view text, const std::string& source)
      : rest_(text), counted_(text.begin()), source_(source), in_array_(take('[')) {}

  /// False at the end.
  bool next() {
    const bool first = !std::exchange(started_, true);
    if (in_array_ && take(']')) {
      if (!from_next_token(rest_).empty()) fail("something follows the array");
      return false;
    }
    if (in_array_ && !first && !take(',')) fail("a comma or the array's end is lacking");
    rest_ = from_next_token(rest_);
    line_ += std::count(std::exchange(counted_, rest_.begin()), rest_.begin(), '\n');
    if (rest_.empty() && !in_array_) return false;
    if (!rest_.starts_with('{')) fail(kNotRecords);
    cells_.clear();
    start_ = rest_.size();
    nlohmann::json::sax_parse(Consumer{&rest_}, Consumer{&rest_}, this,
                              nlohmann::json::input_format_t::json, false);
    // A whole table as one object, by columns or under a key.
    if (first && !in_array_ && from_next_token(rest_).empty() &&
        (nests_records_ || !has_plain_cell_))
      fail(kNotRecords);
    return true;
  }
  size_t line() const { return line_; }
  std::span<const JsonCell> cells() const { return cells_; }
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}.", source_, line_, cause));
  }

  // The parser calls these.
  bool null() { return add(NAN, ""); }
  bool boolean(bool value) { return add(NAN, value ? "True" : "False"); }
  bool number_integer(std::int64_t value) { return add_whole(value); }
  bool number_unsigned(std::uint64_t value) { return add_whole(value); }
  bool number_float(double value, const std::string& /*typed*/) { return add(value, ""); }
  bool string(std::string& value) { return add(NAN, trimmed(value)); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) {
    nests_records_ = nests_records_ || (!levels_.empty() && levels_.back().is_array);
    return open(false);
  }
  bool start_array(size_t /*size*/) { return open(true); }
  bool key(std::string& name) {
    name_.replace(levels_.back().prefix, std::string::npos, name);
    return true;
  }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool parse_error(size_t /*place*/, const std::string& /*token*/,
                   const std::exception& /*error*/) {
    line_ += std::count(counted_, rest_.begin() - (rest_.begin() > counted_ ? 1 : 0), '\n');
    fail(rest_.empty() ? "the JSON is cut short" : "this is not valid JSON, in UTF-8");
  }

 private:
  static constexpr std::string_view kNotRecords =
      "this JSON is not a list of records, each an object. With pandas, write it with "
      "orient=\"records\"";

  struct Level {
    size_t prefix;
    bool is_array;
    size_t items = 0;
  };

  bool take(char mark) {
    rest_ = from_next_token(rest_);
    const bool found = rest_.starts_with(mark);
    if (found) rest_.remove_prefix(1);
    return found;
  }
  void name_item() {
    constexpr size_t kLongestName = 1000;
    Level& level = levels_.back();
    if (level.is_array)
      name_.replace(level.prefix, std::string::npos, std::to_string(level.items++));
    if (name_.size() > kLongestName)
      fail(fmt::format("a name is over {} bytes long", kLongestName));
  }
  bool open(bool is_array) {
    if (!levels_.empty()) {
      name_item();
      name_ += '.';
    }
    levels_.push_back({levels_.empty() ? 0 : name_.size(), is_array});
    return true;
  }
  bool close() {
    levels_.pop_back();
    return true;
  }
  bool add(double number, std::string_view text) {
    name_item();
    has_plain_cell_ = has_plain_cell_ || levels_.size() == 1;
    if (cells_.size() == kMostColumns || start_ - rest_.size() > kLongestRecord) fail(kNotRecords);
    cells_.push_back({name_, number, std::string(text)});
    return true;
  }
  /// A long code keeps all its digits.
  template <class Whole>
  bool add_whole(Whole value) {
    const auto number = static_cast<double>(value);
    return std::abs(number) < 0x1p53 ? add(number, "") : add(NAN, std::to_string(value));
  }

  std::string_view rest_;
  std::string_view::iterator counted_;
  const std::string& source_;
  bool in_array_;
  bool started_ = false;
  bool nests_records_ = false;
  bool has_plain_cell_ = false;
  size_t line_ = 1;
  size_t start_ = 0;
  std::string name_;
  std::vector<Level> levels_;
  std::vector<JsonCell> cells_;
};

struct JsonColumn {
  std::string name;
  std::vector<std::string> first_texts{};
  size_t last_record = 0;
};

/// A key that only some records have goes after the one before it there, so the last stays the
/// last.
std::list<JsonColumn> find_columns(JsonRecords records) {
  std::list<JsonColumn> columns;
  std::unordered_map<std::string_view, std::list<JsonColumn>::iterator> places;
  size_t given = 0;
  for (size_t count = 1; records.next(); ++count) {
    auto next = columns.begin();
    for (const JsonCell& cell : records.cells()) {
      const auto known = places.find(cell.name);
      const auto column = known != places.end() ? known->second : columns.insert(next, {cell.name});
      if (known == places.end()) places.emplace(column->name, column);
      if (std::exchange(column->last_record, count) == count)
        records.fail(fmt::format("the record has {} twice", quote(cell.name)));
      if (count <= kTellingCells) column->first_texts.push_back(cell.text);
      next = std::next(column);
    }
    if (columns.size() > kMostColumns) records.fail(too_many_columns());
    given += records.cells().size();
    if (count * columns.size() - given > kMostSparseCells)
      records.fail(fmt::format("the records may leave out at most {} cells", kMostSparseCells));
  }
  return columns;
}

}  // namespace

std::optional<Table> read_json_records(std::string_view text, const std::string& source,
                                       const WarningHandler& warn) {
  const std::string_view start = from_next_token(text);
  const std::string_view second = from_next_token(start.substr(std::min<size_t>(start.size(), 1)));
  const bool is_array =
      start.starts_with('[') && (second.starts_with('{') || second.starts_with('['));
  if (!is_array &&
      !(start.starts_with('{') && (second.starts_with('"') || second.starts_with('}'))))
    return std::nullopt;
  const Bytes valid = with_nan_as_null(text);
  std::vector<std::string> names;
  std::vector<CellForm> forms;
  std::unordered_map<std::string, size_t> places;
  for (const JsonColumn& column : find_columns({valid.view, source})) {
    places.emplace(column.name, names.size());
    names.push_back(column.name);
    forms.push_back(form_of(column.first_texts));
  }
  if (names.empty()) throw InputError(source + ": its records are empty.");
  RowStore rows(source, forms);
  std::vector<TypedValue> row;
  for (JsonRecords records(valid.view, source); records.next();) {
    row.assign(names.size(), {});
    for (const JsonCell& cell : records.cells())
      row[places.at(cell.name)] = {cell.number, cell.text};
    rows.add(records.line(), [&](size_t c) { return row[c]; });
  }
  return Table(rows.finish(names, true, 0, warn));
}

}  // namespace growmlp::reading
