#pragma once

#include <vector>

#include "aligned.hpp"
#include "base/tile_reader.hpp"

namespace growmlp::cpu {

/// A run of rows, as columns. Rows from `rows` to `padded` are zero in every column.
template <class Real>
struct Tile {
  const Real* ones;
  const Real* inputs;
  const Real* targets;
  const Real* weights;
  const std::uint8_t* parts;
  size_t rows;
  size_t padded;
  std::uint32_t parts_present;
  bool unit_weights;

  bool has_training_rows(const Fold& fold) const {
    return (parts_present & fold.training_parts) != 0;
  }
  bool has_held_out_rows(const Fold& fold) const {
    return (parts_present & ~fold.training_parts) != 0;
  }
};

/// A source's rows, resident in the kernels' layout.
template <class Real>
class TileStore {
 public:
  explicit TileStore(const RowSource& source) {
    constexpr size_t kRows = kTileRows<Real>;
    TileReader reader(source, kRows);
    const size_t count = round_up(source.rows(), kRows) / kRows;
    const size_t tile_size = (1 + reader.columns()) * kStride<Real>;
    values_.reserve(count * tile_size);
    parts_.resize(count * kRows);
    for (size_t index = 0; index < count; ++index) {
      const size_t rows = reader.read(index * kRows);
      Real* ones = values_.data() + index * tile_size;
      std::fill_n(ones, rows, Real{1});
      Real* inputs = ones + kStride<Real>;
      for (size_t c = 0; c < reader.columns(); ++c) {
        std::copy_n(reader.column(c), rows, inputs + c * kStride<Real>);
      }
      std::uint8_t* parts = &parts_[index * kRows];
      std::copy_n(reader.parts(), rows, parts);
      std::uint32_t present = 0;
      for (size_t r = 0; r < rows; ++r) present |= 1U << parts[r];
      const Real* targets = inputs + source.inputs() * kStride<Real>;
      const Real* weights = targets + source.targets() * kStride<Real>;
      tiles_.push_back({ones, inputs, targets, weights, parts, rows,
                        round_up(rows, kRowBlock<Real>), present,
                        std::equal(weights, weights + rows, ones)});
    }
  }

  size_t size() const { return tiles_.size(); }
  const Tile<Real>& operator[](size_t index) const { return tiles_[index]; }

 private:
  Aligned<Real> values_;
  std::vector<std::uint8_t> parts_;
  std::vector<Tile<Real>> tiles_;
};

}  // namespace growmlp::cpu
