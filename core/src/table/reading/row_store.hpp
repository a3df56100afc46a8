#pragma once

#include "growmlp/model.hpp"
#include "table/cells.hpp"
#include "table/reading/bytes.hpp"

namespace growmlp::reading {

inline constexpr std::string_view kNotText =
    "this is not UTF-8 text. Save the table as UTF-8, or name its encoding with --encoding";

/// Takes a text file's rows as they are parsed, into row-major cells.
class RowStore {
 public:
  RowStore(std::string source, std::span<const Notation> notations);

  size_t rows() const { return lines_.size(); }
  size_t width() const { return row_.size(); }

  /// `cell` gives the text in each column.
  template <class Typed>
  void add(size_t line, const Typed& cell) {
    for (size_t c = 0; c < row_.size(); ++c) {
      const std::string_view typed = cell(c);
      row_[c] = texts_[c]->encode(typed);
      if (row_[c].key() == Texts::refused().key()) refuse(line, c);
      used_[c] |= typed.empty() ? 0U : 1U;
    }
    spool_.append({reinterpret_cast<const char*>(row_.data()), row_.size() * sizeof(Cell)});
    lines_.append(line);
  }

  /// From column `first` on. Without `named`, the names are all empty.
  Cells finish(std::span<const std::string> names, bool named, size_t first,
               const WarningHandler& warn);

 private:
  [[noreturn]] void refuse(size_t line, size_t column) const;

  std::string source_;
  std::vector<Cell> row_;
  std::vector<unsigned> used_;
  std::vector<std::shared_ptr<Texts>> texts_;
  Spool spool_;
  Runs lines_;
};

}  // namespace growmlp::reading
