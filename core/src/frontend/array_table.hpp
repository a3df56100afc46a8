#pragma once

#include <cstdint>

#include "growmlp/table.hpp"

namespace growmlp {

/// One column of an array that belongs to someone else.
template <class Value>
struct ArrayColumn {
  const Value* first = nullptr;
  size_t size = 0;
  /// From one row to the next, in values. It may be negative.
  std::ptrdiff_t stride = 1;
  /// Keeps the array alive.
  std::shared_ptr<const void> owner{};
};

/// Builds a table called "X" from arrays, such as NumPy's. Numbers are read where they lie.
class ArrayTable {
 public:
  /// Without `named`, the columns' names are only their positions.
  explicit ArrayTable(bool named);

  void add_numbers(const std::string& name, const ArrayColumn<double>& values);
  void add_numbers(const std::string& name, const ArrayColumn<float>& values);
  /// Zeros, but for these values in these rising rows, which are copied.
  void add_sparse(const std::string& name, size_t rows, const ArrayColumn<std::int64_t>& places,
                  const ArrayColumn<double>& values);
  /// Each code is an index into `texts`, or is negative for a missing value.
  void add_texts(const std::string& name, const std::vector<std::string>& texts,
                 const ArrayColumn<std::int64_t>& codes);

  Table table() const;

 private:
  std::shared_ptr<Cells> cells_;
};

/// A column of numbers as an array, with NaN where one is missing.
std::vector<double> column_numbers(const Table& table, const std::string& name);

}  // namespace growmlp
