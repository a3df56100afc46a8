#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace growmlp::reference {

using std::size_t;

struct Matrix {
  size_t rows = 0;
  size_t columns = 0;
  std::vector<double> values;

  Matrix(size_t row_count, size_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}

  double& operator()(size_t r, size_t c) { return values[r * columns + c]; }
  double operator()(size_t r, size_t c) const { return values[r * columns + c]; }
  std::span<double> row(size_t r) { return {values.data() + r * columns, columns}; }
  std::span<const double> row(size_t r) const { return {values.data() + r * columns, columns}; }
};

}  // namespace growmlp::reference
