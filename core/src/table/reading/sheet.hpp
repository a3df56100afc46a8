#pragma once

#include <vector>

#include "table/reading/bytes.hpp"
#include "table/reading/cell_styles.hpp"
#include "table/reading/xml.hpp"

namespace growmlp::reading {

/// What a workbook's sheets refer to.
struct SheetContext {
  std::vector<std::string> shared_texts{};
  std::vector<CellStyle> styles{};
  bool from_1904 = false;
  /// Its writer asks that the formulas be computed when it is opened.
  bool uncomputed = false;
  char decimal = '.';
};

/// Collects the text of a shared or inline string, without its phonetic guides.
class RichText {
 public:
  void open(std::string_view name) { in_guide_ = in_guide_ || name == "rPh"; }
  void close(std::string_view name, std::string_view text);
  std::string take();

 private:
  std::string text_;
  bool in_guide_ = false;
};

/// Turns a sheet's XML into the CSV that a spreadsheet would save, but with unrounded numbers
/// and standard dates. Its titles and header are then found as any text file's are.
class SheetText {
 public:
  /// It refuses to write over `room` bytes.
  SheetText(const SheetContext& context, const std::string& source, size_t room);

  XmlParser& parser() { return parser_; }
  Bytes finish();

 private:
  /// Precedes the text of each row that has any.
  struct RowSpan {
    size_t number;
    size_t first_column;
    size_t end_column;
    size_t bytes;
  };

  void open(const XmlElement& element);
  void close(std::string_view name, std::string_view text);
  std::string cell_text();
  void add_cell(std::string_view text);
  void end_row();
  std::string cell_name() const;
  [[noreturn]] void fail(std::string_view cause) const;

  const SheetContext& context_;
  const std::string& source_;
  size_t room_;
  XmlParser parser_;
  Spool rows_;
  size_t first_column_ = SIZE_MAX;
  size_t end_column_ = 0;
  size_t last_row_ = 0;
  RowSpan row_{};
  std::string row_text_;
  /// The cell that is open. Its column counts from 1.
  size_t column_ = 0;
  std::string type_;
  CellStyle style_ = CellStyle::number;
  bool has_formula_ = false;
  std::string value_;
  RichText inline_text_;
  std::string first_formula_;
  bool has_computed_formula_ = false;
};

}  // namespace growmlp::reading
