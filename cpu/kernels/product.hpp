// Matrix products and transposes for minibatch training. Matrices are row-major, with rows padded
// to whole vectors.
#pragma once

#include "kernels/simd.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

/// What becomes of a product while it is still in registers.
enum class Then : std::uint8_t {
  store,
  add,
  /// By what `result` held.
  multiply,
  /// Stores a smooth ReLU of it, and that one's slope in `slopes`.
  smooth_relu,
};

/// result (rows x columns) = left (rows x depth) times right (depth x columns). The left factor is
/// read a number at a time, so its two strides may make it a transpose.
template <class Real>
struct Product {
  size_t rows;
  size_t depth;
  size_t columns;
  const Real* left;
  size_t left_row_stride;
  size_t left_depth_stride;
  const Real* right;
  size_t right_stride;
  Real* result;
  size_t result_stride;
  Then then = Then::store;
  Real* slopes = nullptr;
};

template <class Real, size_t Rows, size_t Vectors>
[[gnu::noinline]] void product_block(const Product<Real>& job, size_t row, size_t column) {
  using V = Vector<Real>;
  V sums[Rows][Vectors] = {};
  const size_t row_stride = job.left_row_stride;
  const Real* left = job.left + row * row_stride;
  const Real* right = job.right + column;
  for (size_t k = job.depth; k > 0; --k, left += job.left_depth_stride, right += job.right_stride) {
#pragma GCC unroll 8
    for (size_t i = 0; i < Rows; ++i) {
      const Real factor = left[i * row_stride];
#pragma GCC unroll 4
      for (size_t v = 0; v < Vectors; ++v) sums[i][v] += factor * at(right + v * kLanes<Real>);
    }
  }
  const size_t stride = job.result_stride;
  Real* const result = job.result;
  Real* const slopes = job.slopes;
  const auto for_each = [&](const auto& finish) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (size_t i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (size_t v = 0; v < Vectors; ++v)
        finish((row + i) * stride + column + v * kLanes<Real>, sums[i][v]);
    }
  };
  switch (job.then) {
    case Then::store: return for_each([=](size_t cell, V sum) { at(result + cell) = sum; });
    case Then::add: return for_each([=](size_t cell, V sum) { at(result + cell) += sum; });
    case Then::multiply: return for_each([=](size_t cell, V sum) { at(result + cell) *= sum; });
    case Then::smooth_relu:
      return for_each([=](size_t cell, V sum) {
        const V steepness = clamp<Real>(sum, 1) * Real{0.5} + Real{0.5};
        const V bend = steepness * steepness;
        at(slopes + cell) = steepness;
        at(result + cell) = bend > sum ? bend : sum;
      });
  }
}

template <class Real>
[[gnu::noinline]] void product(const Product<Real>& job) {
  // As many sums as leave registers for the factors.
  constexpr size_t kWidest = kRegisters == 32 ? 4 : 2;
  const size_t vectors = (job.columns + kLanes<Real> - 1) / kLanes<Real>;
  for (size_t vector = 0; vector < vectors; vector += kWidest) {
    with_constant<1, kWidest>(least(kWidest, vectors - vector), [&](auto width) {
      for (size_t row = 0, height = 0; row < job.rows; row += height) {
        // Two middling blocks at the end are quicker than a full one and a thin one.
        const size_t left = job.rows - row;
        height = left <= kBlockRows ? left : least(kBlockRows, (left + 1) / 2);
        with_constant<1, kBlockRows>(height, [&](auto rows) {
          product_block<Real, decltype(rows)::kValue, decltype(width)::kValue>(
              job, row, vector * kLanes<Real>);
        });
      }
    });
  }
}

/// Swaps the odd runs of `Run` lanes in a with the even ones in b.
template <size_t Run, class V, size_t... Lane>
[[gnu::always_inline]] inline void swap_runs(V& a, V& b, std::index_sequence<Lane...> /*lanes*/) {
  constexpr size_t kCount = sizeof...(Lane);
  const V even = __builtin_shufflevector(a, b, ((Lane & Run) == 0 ? Lane : kCount + Lane - Run)...);
  b = __builtin_shufflevector(a, b, ((Lane & Run) == 0 ? Lane + Run : kCount + Lane)...);
  a = even;
}

template <class Real, size_t Run = kLanes<Real> / 2>
[[gnu::always_inline]] inline void transpose_registers(Vector<Real>* square) {
  if constexpr (Run > 0) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kLanes<Real>; ++i) {
      if ((i & Run) == 0)
        swap_runs<Run>(square[i], square[i + Run], std::make_index_sequence<kLanes<Real>>{});
    }
    transpose_registers<Real, Run / 2>(square);
  }
}

/// Transposes whole squares of vectors, so both matrices must be padded in both directions.
/// `row_of(i)` gives the address of a row, which need not be aligned.
template <class Real, class RowOf>
[[gnu::always_inline]] inline void transpose_rows(const RowOf& row_of, size_t rows, size_t columns,
                                                  Real* to, size_t stride) {
  for (size_t row = 0; row < rows; row += kLanes<Real>) {
    for (size_t column = 0; column < columns; column += kLanes<Real>) {
      Vector<Real> square[kLanes<Real>];
#pragma GCC unroll 16
      for (size_t i = 0; i < kLanes<Real>; ++i) square[i] = unaligned(row_of(row + i) + column);
      transpose_registers<Real>(square);
#pragma GCC unroll 16
      for (size_t i = 0; i < kLanes<Real>; ++i) at(to + (column + i) * stride + row) = square[i];
    }
  }
}

template <class Real>
[[gnu::noinline]] void transpose(const Real* from, size_t from_stride, size_t rows, size_t columns,
                                 Real* to, size_t stride) {
  transpose_rows<Real>([=](size_t row) { return from + row * from_stride; }, rows, columns, to,
                       stride);
}

}  // namespace growmlp::cpu::GROWMLP_ISA
