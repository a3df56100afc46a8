#include "table/reading/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace growmlp::reading {

Records::Records(std::string source, std::string_view text, char separator)
    : source_(std::move(source)),
      text_(text),
      separator_(separator),
      line_end_(text.substr(0, kLongestRecord).find('\n') == std::string_view::npos ? '\r' : '\n') {
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
  csv_set_delim(&parser_, separator);
  // Its buffer grows by this step, which by default makes a long cell quadratic.
  csv_set_blk_size(&parser_, 1U << 16U);
  // A separator that also counted as a space would be trimmed away after a quoted cell.
  if (separator == '\t')
    csv_set_space_func(&parser_, [](unsigned char c) -> int { return c == ' ' ? 1 : 0; });
  if (separator == ' ') csv_set_space_func(&parser_, [](unsigned char /*c*/) { return 0; });
}

bool Records::next() {
  cells_.clear();
  for (blank_lines_ = 0; position_ < text_.size(); ++blank_lines_) {
    const std::string_view line = take_line();
    first_line_ = line_;
    if (line.size() > kLongestRecord)
      fail(0, fmt::format("the line is over the limit of {} MB", kLongestRecord / 1'000'000));
    if (line.find_first_not_of(separator_ == '\t' ? " \r\n" : " \t\r\n") == std::string_view::npos)
      continue;
    line.find('"') == std::string_view::npos ? split_plain(line) : split_quoted(line);
    if (size() > kMostColumns)
      fail(kMostColumns, fmt::format("a table may have at most {} columns", kMostColumns));
    return true;
  }
  return false;
}

void Records::split_plain(std::string_view line) {
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  for (size_t begin = 0; begin <= line.size() && size() <= kMostColumns;) {
    const size_t end = std::min(
        separator_ == ' ' ? line.find_first_of(" \t", begin) : line.find(separator_, begin),
        line.size());
    if (separator_ != ' ' || end > begin)
      cells_.push_back(trimmed({line.data() + begin, end - begin}));
    begin = end + 1;
  }
}

void Records::split_quoted(std::string_view line) {
  unquoted_.clear();
  ends_.clear();
  complete_ = false;
  for (size_t length = line.size();; length += line.size()) {
    if (length > kLongestRecord) {
      fail(ends_.size(), fmt::format("the row is over the limit of {} MB. Is a quote never closed",
                                     kLongestRecord / 1'000'000));
    }
    if (separator_ == ' ') {
      std::ranges::replace(spaced_.assign(line), '\t', ' ');
      line = spaced_;
    }
    if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_end, this) != line.size())
      fail(ends_.size(), "a quote is out of place. Quote the whole cell, and double any inside");
    if (complete_ || position_ == text_.size()) break;
    line = take_line();
  }
  if (!complete_ && csv_fini(&parser_, on_cell, on_end, this) != 0)
    fail(ends_.size(), "a quote is never closed");
  size_t begin = 0;
  for (const size_t end : ends_) {
    cells_.emplace_back(unquoted_.data() + begin, end - begin);
    begin = end;
  }
}

void Records::skip_to(size_t line) {
  while (line_ + 1 < line && position_ < text_.size()) take_line();
}

void Records::fail(size_t column, std::string_view cause) const {
  throw InputError(
      fmt::format("{}, line {}, column {}: {}.", source_, first_line_, column + 1, cause));
}

std::string_view Records::take_line() {
  const std::string_view rest = text_.substr(position_, kLongestRecord + 1);
  std::string_view line = rest.substr(0, std::min(rest.find(line_end_), rest.size() - 1) + 1);
  // libcsv ends a record at either byte, so a line must too.
  const size_t other = line.find(line_end_ == '\n' ? '\r' : '\n');
  if (other != std::string_view::npos && line.substr(other) != "\r\n")
    line = line.substr(0, other + 1);
  position_ += line.size();
  ++line_;
  return line;
}

void Records::on_cell(void* text, size_t length, void* self) {
  Records& records = *static_cast<Records*>(self);
  if ((text == nullptr && records.separator_ == ' ') || records.ends_.size() > kMostColumns) return;
  if (text != nullptr) records.unquoted_.append(static_cast<const char*>(text), length);
  records.ends_.push_back(records.unquoted_.size());
}

void Records::on_end(int /*terminator*/, void* self) {
  static_cast<Records*>(self)->complete_ = true;
}

}  // namespace growmlp::reading
