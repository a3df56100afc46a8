#include "table/reading/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace growmlp::reading {
namespace {

constexpr std::string_view kMisplacedQuote =
    "a quote is out of place. Quote the whole cell, and double any inside";

std::string_view without_line_end(std::string_view line) {
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

size_t comment_sign(std::string_view line) {
  if (line.starts_with("//")) return 2;
  return line.starts_with('#') || line.starts_with('%') ? 1 : 0;
}

Records::Records(std::string source, std::string_view text, char separator)
    : source_(std::move(source)), text_(text), separator_(separator) {}

bool Records::next() {
  for (blank_lines_ = 0; position_ < text_.size();) {
    cells_.clear();
    unescaped_.clear();
    record_start_ = position_;
    const std::string_view line = take_line();
    first_line_ = line_;
    if (line.size() > kLongestRecord)
      fail(0, fmt::format("the line is over the limit of {} MB", kLongestRecord / 1'000'000));
    if (line.find_first_not_of(separator_ == '\t' ? " \r\n" : " \t\r\n") ==
        std::string_view::npos) {
      ++blank_lines_;
      continue;
    }
    raw_ = without_line_end(line);
    if (comment_sign(raw_) > 0 && is_comment_ && is_comment()) continue;
    split(raw_);
    if (size() > kMostColumns) fail(kMostColumns, too_many_columns());
    return true;
  }
  cells_.clear();
  return false;
}

bool Records::is_comment() {
  Records alone(source_, raw_, separator_);
  try {
    alone.next();
  } catch (const InputError&) {
    alone.cells_.clear();
  }
  return is_comment_(alone);
}

inline size_t Records::cell_end(std::string_view line, size_t begin) const {
  return std::min(
      separator_ == ' ' ? line.find_first_of(" \t", begin) : line.find(separator_, begin),
      line.size());
}

void Records::split(std::string_view line) {
  // Looking ahead for the next quote spares the plain cells a search of their own.
  size_t next_quote = line.find('"');
  for (size_t begin = 0; begin <= line.size() && size() <= kMostColumns;) {
    size_t end = cell_end(line, begin);
    if (next_quote < end) {
      if (!trimmed(line.substr(begin, next_quote - begin)).empty()) fail(size(), kMisplacedQuote);
      line.remove_prefix(next_quote + 1);
      const std::string_view cell = take_quoted(line);
      end = cell_end(line, 0);
      if (!trimmed(line.substr(0, end)).empty()) fail(size(), kMisplacedQuote);
      cells_.push_back(cell);
      next_quote = line.find('"', end);
    } else if (separator_ != ' ' || end > begin) {
      cells_.push_back(trimmed({line.data() + begin, end - begin}));
    }
    begin = end + 1;
  }
}

std::string_view Records::take_quoted(std::string_view& rest) {
  const char* const first = rest.data();
  bool has_quotes = false;
  for (;;) {
    const size_t mark = rest.find('"');
    if (mark == std::string_view::npos) {
      if (position_ == text_.size()) fail(size(), "a quote is never closed");
      rest = without_line_end(take_line());
      if (position_ - record_start_ > kLongestRecord) {
        fail(size(), fmt::format("the row is over the limit of {} MB. Is a quote never closed",
                                 kLongestRecord / 1'000'000));
      }
      continue;
    }
    rest.remove_prefix(mark + 1);
    if (!rest.starts_with('"')) break;
    rest.remove_prefix(1);
    has_quotes = true;
  }
  const std::string_view spelling(first, rest.data() - 1);
  if (!has_quotes && separator_ != ' ') return spelling;
  std::string& cell = unescaped_.emplace_back();
  // A doubled quote stands for one. Where blanks part the cells, a tab counts as a space anywhere.
  for (size_t i = 0; i < spelling.size(); i += spelling[i] == '"' ? 2 : 1)
    cell += separator_ == ' ' && spelling[i] == '\t' ? ' ' : spelling[i];
  return cell;
}

void Records::skip_to(size_t line) {
  while (line_ + 1 < line && position_ < text_.size()) take_line();
}

void Records::fail(size_t column, std::string_view cause) const {
  throw InputError(
      fmt::format("{}, line {}, column {}: {}.", source_, first_line_, column + 1, cause));
}

std::string_view Records::take_line() {
  // A file may mix its line ends. Looking for both in short stretches never reads far past either.
  constexpr size_t kStretch = 1024;
  const std::string_view rest = text_.substr(position_, kLongestRecord + 1);
  size_t end = 0;
  for (bool found = false; !found && end < rest.size();) {
    const std::string_view whole = rest.substr(end, kStretch);
    std::string_view part = whole.substr(0, whole.find('\n'));
    part = part.substr(0, part.find('\r'));
    end += part.size();
    found = part.size() < whole.size();
  }
  const std::string_view line =
      rest.substr(0, end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
  position_ += line.size();
  ++line_;
  return line;
}

}  // namespace growmlp::reading
