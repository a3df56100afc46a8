#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace growmlp {

using std::size_t;

class Cells;

/// Named columns of equal length. What a column means is decided when it is used. Copies and
/// selections share the cells, which may lie in a mapped file.
class Table {
 public:
  /// `source` names it in messages.
  explicit Table(std::string source = "the table");

  /// NaN is a missing value.
  void add_column(std::string name, std::vector<double> numbers);
  /// Cells as a file would hold them: numbers, words, or marks of a missing value.
  void add_text_column(std::string name, const std::vector<std::string>& cells);

  const std::string& source() const;
  size_t rows() const;
  size_t columns() const;
  const std::string& name(size_t column) const;
  /// Throws InputError, listing the columns, if none has this name.
  size_t find(std::string_view name) const;

  std::string text(size_t column, size_t row) const;
  /// Throws InputError unless the cell is a finite number.
  double number(size_t column, size_t row) const;
  /// Such as: wells.csv, line 14, column "depth"
  std::string place(size_t column, size_t row) const;

  /// These rows, in this order. Each keeps its place in messages.
  Table select(std::span<const size_t> rows) const;
  Table slice(size_t first, size_t count) const;

  // For the library's own use: `Cells` is not public.
  explicit Table(Cells cells);
  const Cells& cells() const { return *cells_; }

 private:
  Cells& own_cells();

  std::shared_ptr<Cells> cells_;
};

}  // namespace growmlp
