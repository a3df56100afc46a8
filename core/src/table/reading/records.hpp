#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace growmlp::reading {

/// Splits text into records, line by line so that a fault has a line number. Those with a quote go
/// through libcsv, which alone would be too slow for large files.
class Records {
 public:
  /// A separator of ' ' stands for any run of blanks.
  Records(std::string source, std::string_view text, char separator);
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records() { csv_free(&parser_); }

  /// Moves to the next record, past blank lines. False at the end.
  bool next();
  /// Passes over lines without parsing them, until line `line` is next.
  void skip_to(size_t line);

  size_t size() const { return cells_.size(); }
  std::string_view operator[](size_t cell) const { return cells_[cell]; }
  size_t line() const { return first_line_; }
  /// Just before this record.
  size_t blank_lines() const { return blank_lines_; }
  size_t bytes_read() const { return position_; }

  [[noreturn]] void fail(size_t column, std::string_view cause) const;

 private:
  std::string_view take_line();
  void split_plain(std::string_view line);
  void split_quoted(std::string_view line);
  static void on_cell(void* text, size_t length, void* self);
  static void on_end(int terminator, void* self);

  std::string source_;
  std::string_view text_;
  char separator_;
  char line_end_;
  csv_parser parser_{};
  std::string spaced_;
  /// What libcsv has found so far, end to end.
  std::string unquoted_;
  std::vector<size_t> ends_;
  std::vector<std::string_view> cells_;
  bool complete_ = false;
  size_t position_ = 0;
  size_t line_ = 0;
  size_t first_line_ = 0;
  size_t blank_lines_ = 0;
};

}  // namespace growmlp::reading
