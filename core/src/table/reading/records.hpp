#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace growmlp::reading {

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// How many bytes of the line are a sign that may start a comment.
size_t comment_sign(std::string_view line);

/// Splits text into records of cells, as RFC 4180 describes. Blanks around a cell are dropped, and
/// a quote that is out of place is refused with its line and column. Cells point into the text
/// wherever they can, and last until the next record.
class Records {
 public:
  /// A separator of ' ' stands for any run of blanks.
  Records(std::string source, std::string_view text, char separator);
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  /// Moves to the next record, past blank lines. False at the end.
  bool next();
  /// Passes over lines without parsing them, until line `line` is next.
  void skip_to(size_t line);

  /// A line that starts with #, % or // is put to this test, and passed over if it holds. The test
  /// sees that line alone, with no cells if its quotes make no sense.
  void skip_comments_by(std::function<bool(const Records&)> test) { is_comment_ = std::move(test); }
  /// The record's first line, as it stands in the text.
  std::string_view raw() const { return raw_; }

  size_t size() const { return cells_.size(); }
  std::string_view operator[](size_t cell) const { return cells_[cell]; }
  size_t line() const { return first_line_; }
  /// How many blank lines came just before this record.
  size_t blank_lines() const { return blank_lines_; }
  size_t bytes_read() const { return position_; }

  [[noreturn]] void fail(size_t column, std::string_view cause) const;

 private:
  std::string_view take_line();
  size_t cell_end(std::string_view line, size_t begin) const;
  bool is_comment();
  void split(std::string_view line);
  /// Reads a cell from just after its opening quote, taking further lines if it spans them. Leaves
  /// `rest` as what follows the closing quote on its line.
  std::string_view take_quoted(std::string_view& rest);

  std::string source_;
  std::string_view text_;
  char separator_;
  std::function<bool(const Records&)> is_comment_;
  std::string_view raw_;
  std::vector<std::string_view> cells_;
  /// Cells that differ from their spelling in the text. A deque never moves them.
  std::deque<std::string> unescaped_;
  size_t record_start_ = 0;
  size_t position_ = 0;
  size_t line_ = 0;
  size_t first_line_ = 0;
  size_t blank_lines_ = 0;
};

}  // namespace growmlp::reading
