#pragma once

#include <algorithm>
#include <vector>

#include "aligned.hpp"
#include "engine/threads.hpp"
#include "engine/tile_reader.hpp"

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

/// A source's rows in the kernels' layout: resident if they fit, or else read at each visit.
template <class Real>
class TileStore {
 public:
  TileStore(const RowSource& source, size_t threads, size_t most_bytes)
      : count_(round_up(source.rows(), kRows) / kRows),
        tile_size_((source.inputs() + source.targets() + 2) * kStride<Real>),
        resident_(count_ <= threads || count_ * tile_size_ * sizeof(Real) <= most_bytes),
        inputs_(source.inputs()),
        tiles_(resident_ ? count_ : threads),
        parts_(tiles_.size() * kRows),
        readers_(std::clamp<size_t>(count_, 1, threads), TileReader(source, kRows)) {
    values_.reserve(tiles_.size() * tile_size_);
    if (!resident_) return;
    parallel_for(count_ > kWorthThreads ? readers_.size() : 1, count_,
                 [&](size_t index, size_t thread) { fill(index, readers_[thread], index); });
    readers_.clear();
  }

  size_t size() const { return count_; }
  size_t bytes() const { return tiles_.size() * tile_size_ * sizeof(Real); }
  /// Null unless the tile is resident.
  const Tile<Real>* peek(size_t index) const {
    return resident_ && index < count_ ? &tiles_[index] : nullptr;
  }
  /// The tile lasts until the same thread fetches another. Passes on what the source throws.
  const Tile<Real>& fetch(size_t index, size_t thread) {
    if (resident_) return tiles_[index];
    fill(thread, readers_[thread], index);
    return tiles_[thread];
  }

 private:
  static constexpr size_t kRows = kTileRows<Real>;
  static constexpr size_t kWorthThreads = 16;

  void fill(size_t slot, TileReader& reader, size_t index) {
    const size_t rows = reader.read(index * kRows);
    Real* ones = values_.data() + slot * tile_size_;
    if (rows < kRows) std::fill_n(ones, tile_size_, Real{0});
    std::fill_n(ones, rows, Real{1});
    Real* inputs = ones + kStride<Real>;
    for (size_t c = 0; c < reader.columns(); ++c)
      std::copy_n(reader.column(c), rows, inputs + c * kStride<Real>);
    std::uint8_t* parts = &parts_[slot * kRows];
    std::copy_n(reader.parts(), rows, parts);
    std::uint32_t present = 0;
    for (size_t r = 0; r < rows; ++r) present |= 1U << parts[r];
    const Real* weights = ones + tile_size_ - kStride<Real>;
    tiles_[slot] = {ones,
                    inputs,
                    inputs + inputs_ * kStride<Real>,
                    weights,
                    parts,
                    rows,
                    round_up(rows, kRowBlock<Real>),
                    present,
                    std::equal(weights, weights + rows, ones)};
  }

  size_t count_;
  size_t tile_size_;
  bool resident_;
  size_t inputs_;
  Aligned<Real> values_;
  std::vector<Tile<Real>> tiles_;
  std::vector<std::uint8_t> parts_;
  std::vector<TileReader> readers_;
};

}  // namespace growmlp::cpu
