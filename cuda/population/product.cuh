// One tile of a matrix product. A thread keeps 4 x 4 sums in registers. A tile with fewer such than
// the block has threads is cut into slices along the sums, which are added in order at the end.
#pragma once

#include "population/view.cuh"

namespace growmlp::cuda {

/// The terms that a slice takes at a time.
inline constexpr unsigned kSliceTerms = 16;
/// An operand is staged with a row for each term, and the slices' lines side by side. The stride is
/// fixed, so that the inner loop computes no addresses, and off a multiple of the banks.
inline constexpr unsigned kStagedStride = kBlockThreads + 4;
inline constexpr unsigned kProductSlots = 2 * kSliceTerms * kStagedStride;
/// The logarithm of the block's sums.
inline constexpr unsigned kSumBits = 11;
static_assert(1U << kSumBits == 16 * kBlockThreads);

/// A tile's rows of the left operand, or its columns of the right one.
template <class Real>
class Operand {
 public:
  /// `along_rows` says whether the sums run along the rows of `cells`.
  __device__ Operand(Cells<Real> cells, bool along_rows, unsigned first_line, unsigned lines,
                     unsigned line_bits)
      : cells_(cells),
        along_rows_(along_rows),
        first_line_(first_line),
        lines_(lines),
        line_bits_(line_bits) {}

  /// Starts the loads of the terms from `first` up to `end`.
  __device__ void fetch(unsigned first, unsigned end) {
    for (unsigned n = 0; n < 4; ++n) {
      const unsigned line = first_line_ + (column(n) & ((1U << line_bits_) - 1));
      const unsigned term = first + slice_start(n) + row();
      quads_[n] = {};
      if (line < lines_ && term < end)
        quads_[n] = along_rows_ ? cells_.quad(line, term) : cells_.quad(term, line);
    }
  }
  /// Stores what was fetched, with zeros after its `terms` terms.
  __device__ void stage(Cells<Real> staged, unsigned terms) const {
    for (unsigned n = 0; n < 4; ++n) {
      if (slice_start(n) >= terms) break;
      if (along_rows_) {
        for (unsigned j = 0; j < 4; ++j)
          staged(row() + j, column(n)) = slice_start(n) + row() + j < terms ? quads_[n][j] : 0;
      } else {
        staged.quad(row(), column(n)) = quads_[n];
      }
    }
  }

 private:
  /// Where the thread's n-th quad starts in the staged matrix.
  __device__ unsigned row() const { return along_rows_ ? threadIdx.x % 4 * 4 : threadIdx.x % 16; }
  __device__ unsigned column(unsigned n) const {
    return 32 * n + (along_rows_ ? threadIdx.x / 4 : threadIdx.x / 16 * 4);
  }
  __device__ unsigned slice_start(unsigned n) const {
    return (column(n) >> line_bits_) * kSliceTerms;
  }

  Cells<Real> cells_;
  bool along_rows_;
  unsigned first_line_;
  unsigned lines_;
  unsigned line_bits_;
  Quad<Real> quads_[4];
};

/// The inner loop.
template <class Real>
__device__ void add_slice(Cells<Real> a, Cells<Real> b, Quad<Real> (&sums)[4]) {
  constexpr unsigned kUnrolled = 8;
  GROWMLP_KEEP_LOOP
  for (unsigned first = 0; first < kSliceTerms; first += kUnrolled) {
    for (unsigned term = 0; term < kUnrolled; ++term) {
      const Quad<Real> left = a.quad(term, 0);
      const Quad<Real> right = b.quad(term, 0);
      for (unsigned i = 0; i < 4; ++i) {
        for (unsigned j = 0; j < 4; ++j) sums[i][j] += left[i] * right[j];
      }
    }
    a.first = &a(kUnrolled, 0);
    b.first = &b(kUnrolled, 0);
  }
}

/// Leaves each slice's sums in shared memory, and returns how many slices have any.
template <class Real>
__device__ unsigned sum_tile(const View<Real>& view, const Product& product, Tile tile,
                             unsigned first_row, unsigned first_column) {
  auto* shared = reinterpret_cast<Real*>(shared_memory());
  const unsigned area_bits = tile.row_bits + tile.column_bits;
  const unsigned most_terms = kSliceTerms << (kSumBits - area_bits);
  const unsigned slice = threadIdx.x >> (area_bits - 4);
  const unsigned column = 4 * threadIdx.x & ((1U << tile.column_bits) - 1);
  const unsigned row = 4 * (threadIdx.x >> (tile.column_bits - 2)) & ((1U << tile.row_bits) - 1);
  const bool has_sums = first_row + row < product.rows && first_column + column < product.columns;
  const Cells<Real> left{shared, kStagedStride};
  const Cells<Real> right{shared + kProductSlots / 2, kStagedStride};
  Operand<Real> a(view[product.a], !product.a_transposed, first_row, product.rows, tile.row_bits);
  Operand<Real> b(view[product.b], product.b_transposed, first_column, product.columns,
                  tile.column_bits);
  Quad<Real> sums[4]{};
  // Each turn loads the next terms while it multiplies the `terms` that the last one loaded.
  GROWMLP_KEEP_LOOP
  for (unsigned first = 0, terms = 0;; first += most_terms) {
    if (terms > 0) {
      a.stage(left, terms);
      b.stage(right, terms);
      __syncthreads();
    }
    const unsigned end = first + most_terms < product.terms ? first + most_terms : product.terms;
    if (first < end) {
      a.fetch(first, end);
      b.fetch(first, end);
    }
    if (has_sums && slice * kSliceTerms < terms) {
      add_slice<Real>({&left(0, (slice << tile.row_bits) + row), kStagedStride},
                      {&right(0, (slice << tile.column_bits) + column), kStagedStride}, sums);
    }
    if (terms > 0) __syncthreads();
    if (first >= end) break;
    terms = end - first;
  }
  const Cells<Real> own{shared + (slice << area_bits), 1U << tile.column_bits};
  for (unsigned i = 0; i < 4; ++i) own.quad(row + i, column) = sums[i];
  __syncthreads();
  return ((product.terms < most_terms ? product.terms : most_terms) + kSliceTerms - 1) /
         kSliceTerms;
}

/// Calls finish(row, first column, four sums) throughout the tile. A barrier must come before
/// shared memory is used again.
template <class Real, class Finisher>
__device__ void multiply_tile(const View<Real>& view, const Product& product, Tile tile,
                              unsigned first_row, unsigned first_column, const Finisher& finish) {
  const bool multiplies = product.b.exists();
  const unsigned slices = multiplies ? sum_tile(view, product, tile, first_row, first_column) : 0;
  const auto* partial = reinterpret_cast<const Quad<Real>*>(shared_memory());
  const unsigned quads = 1U << (tile.row_bits + tile.column_bits - 2);
  GROWMLP_KEEP_LOOP
  for (unsigned i = threadIdx.x; i < quads; i += kBlockThreads) {
    const unsigned row = first_row + (i >> (tile.column_bits - 2));
    const unsigned column = first_column + (4 * i & ((1U << tile.column_bits) - 1));
    if (row >= product.rows || column >= product.columns) continue;
    Quad<Real> sums{};
    if (!multiplies && product.a.exists()) sums = view[product.a].quad(row, column);
    GROWMLP_KEEP_LOOP
    for (unsigned slice = 0; slice < slices; ++slice) {
      const Quad<Real> own = partial[slice * quads + i];
      for (unsigned j = 0; j < 4; ++j) sums[j] += own[j];
    }
    finish(row, column, sums);
  }
}

}  // namespace growmlp::cuda
