#pragma once

#include <omp.h>

#include <exception>
#include <tuple>
#include <utility>
#include <vector>

#include "aligned.hpp"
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
#pragma omp parallel for num_threads(readers_.size()) if (count_ > kWorthThreads)
    for (size_t index = 0; index < count_; ++index) try_fill(index, omp_get_thread_num(), index);
    readers_.clear();
    rethrow();
  }

  size_t size() const { return count_; }
  size_t bytes() const { return tiles_.size() * tile_size_ * sizeof(Real); }
  /// Null unless the tile is resident.
  const Tile<Real>* peek(size_t index) const {
    return resident_ && index < count_ ? &tiles_[index] : nullptr;
  }
  /// It lasts until the thread's next. Null if the source threw, which `rethrow` passes on.
  const Tile<Real>* fetch(size_t index, size_t thread) {
    return resident_ ? &tiles_[index] : try_fill(thread, thread, index);
  }
  /// An exception cannot leave a parallel region, so it waits for this call.
  void rethrow() {
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
  }

 private:
  static constexpr size_t kRows = kTileRows<Real>;
  static constexpr size_t kWorthThreads = 16;

  const Tile<Real>* try_fill(size_t slot, size_t thread, size_t index) {
    try {
      fill(slot, readers_[thread], index);
      return &tiles_[slot];
    } catch (...) {
#pragma omp critical(growmlp_tile_fault)
      if (!fault_ || index < faulty_tile_)
        std::tie(fault_, faulty_tile_) = std::pair(std::current_exception(), index);
      return nullptr;
    }
  }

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
  std::exception_ptr fault_;
  size_t faulty_tile_ = 0;
};

}  // namespace growmlp::cpu
