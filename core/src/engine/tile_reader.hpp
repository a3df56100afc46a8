#pragma once

#include <algorithm>
#include <vector>

#include "growmlp/rows.hpp"

namespace growmlp {

/// A buffer for up to `capacity` rows of a source: input columns, target columns, then weights.
class TileReader {
 public:
  TileReader(const RowSource& source, size_t capacity)
      : source_(source), capacity_(capacity), values_(columns() * capacity), parts_(capacity) {}

  /// Reads from row `first` on, and returns how many rows that gave.
  size_t read(size_t first) {
    const size_t count = std::min(capacity_, source_.rows() - first);
    double* inputs = values_.data();
    double* targets = inputs + source_.inputs() * capacity_;
    double* weights = targets + source_.targets() * capacity_;
    source_.read(first, count, {capacity_, inputs, targets, weights, parts_.data()});
    return count;
  }

  size_t columns() const { return source_.inputs() + source_.targets() + 1; }
  const double* column(size_t index) const { return values_.data() + index * capacity_; }
  const std::uint8_t* parts() const { return parts_.data(); }

 private:
  const RowSource& source_;
  size_t capacity_;
  std::vector<double> values_;
  std::vector<std::uint8_t> parts_;
};

/// Calls visit(inputs, targets, weight, part) for each row in order.
template <class Visit>
void for_each_row(const RowSource& source, const Visit& visit) {
  constexpr size_t kRows = 200;
  TileReader tile(source, kRows);
  std::vector<double> values(tile.columns());
  const std::span<const double> row(values);
  const auto inputs = row.first(source.inputs());
  const auto targets = row.subspan(source.inputs(), source.targets());
  for (size_t first = 0; first < source.rows(); first += kRows) {
    const size_t count = tile.read(first);
    for (size_t r = 0; r < count; ++r) {
      for (size_t c = 0; c < values.size(); ++c) values[c] = tile.column(c)[r];
      visit(inputs, targets, values.back(), size_t{tile.parts()[r]});
    }
  }
}

}  // namespace growmlp
