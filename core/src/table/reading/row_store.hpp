#pragma once

#include "growmlp/model.hpp"
#include "table/cells.hpp"
#include "table/reading/bytes.hpp"

namespace growmlp::reading {

inline constexpr std::string_view kNotText =
    "this is not UTF-8 text. Save the table as UTF-8, or name its encoding with --encoding";

/// Where a format tells numbers from text. It is the text unless it is a number.
struct TypedValue {
  double number = NAN;
  std::string_view text{};
};

/// Takes a file's rows as they are parsed, into row-major cells.
class RowStore {
 public:
  RowStore(std::string source, std::span<const CellForm> forms);

  size_t rows() const { return lines_.size(); }
  size_t width() const { return row_.size(); }

  /// `cell` gives each column's text, its TypedValue, or a Cell that its `texts` made.
  template <class Given>
  void add(size_t line, const Given& cell) {
    for (size_t c = 0; c < row_.size(); ++c) row_[c] = encoded(line, c, cell(c));
    spool_.append({reinterpret_cast<const char*>(row_.data()), row_.size() * sizeof(Cell)});
    lines_.append(line);
  }
  Texts& texts(size_t column) { return *texts_[column]; }
  bool is_used(size_t column) const { return used_[column] != 0; }

  /// From column `first` on. Without `named`, the names are all empty.
  Cells finish(std::span<const std::string> names, bool named, size_t first,
               const WarningHandler& warn);

 private:
  Cell encoded(size_t line, size_t column, std::string_view typed) {
    const Cell cell = texts_[column]->encode(typed);
    if (cell.key() == Texts::refused().key()) refuse(line, column);
    used_[column] |= typed.empty() ? 0U : 1U;
    return cell;
  }
  Cell encoded(size_t /*line*/, size_t column, Cell cell) {
    used_[column] = 1;
    return cell;
  }
  Cell encoded(size_t line, size_t column, const TypedValue& value) {
    return std::isnan(value.number) ? encoded(line, column, value.text)
                                    : encoded(line, column, Cell(value.number));
  }
  [[noreturn]] void refuse(size_t line, size_t column) const;

  std::string source_;
  std::vector<Cell> row_;
  std::vector<unsigned> used_;
  std::vector<std::shared_ptr<Texts>> texts_;
  Spool spool_;
  Runs lines_;
};

void declare(Cells& cells, size_t column, Column::Declared declared);

}  // namespace growmlp::reading
