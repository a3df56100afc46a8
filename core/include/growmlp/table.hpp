#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace growmlp {

using std::size_t;

/// A column's cells as they were typed, stored end to end.
class TextCells {
 public:
  void push_back(std::string_view cell);
  size_t size() const { return ends_.size(); }
  std::string_view operator[](size_t row) const;

 private:
  std::string text_;
  std::vector<size_t> ends_;
};

/// Named columns of equal length. What a column means is decided when it is used.
class Table {
 public:
  /// `source` and `lines` (one for each row, or none) let a message point into the user's file.
  explicit Table(std::string source = "the table", std::vector<size_t> lines = {});

  void add_column(std::string name, std::vector<double> numbers);
  void add_column(std::string name, TextCells cells);

  const std::string& source() const { return source_; }
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_.size(); }
  const std::string& name(size_t column) const { return columns_[column].name; }
  /// Throws InputError, listing the columns, if none has this name.
  size_t find(std::string_view name) const;

  std::string text(size_t column, size_t row) const;
  /// Empty unless the cell is a finite number.
  std::optional<double> try_number(size_t column, size_t row) const;
  /// Throws InputError unless the cell is a finite number.
  double number(size_t column, size_t row) const;
  /// Such as: wells.csv, line 14, column "depth"
  std::string place(size_t column, size_t row) const;

 private:
  struct Column {
    std::string name;
    std::variant<std::vector<double>, TextCells> cells;
  };
  void add(Column column, size_t length);

  std::string source_;
  std::vector<size_t> lines_;
  std::vector<Column> columns_;
  size_t rows_ = 0;
};

}  // namespace growmlp
