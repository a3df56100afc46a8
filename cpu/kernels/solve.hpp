#pragma once

#include "kernels/simd.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

/// Subtracts `count` multiples of other rows from one, over columns [first, stride). `term(k)`
/// gives the k-th row and its factor; the row finished last should come last, so that the chains
/// overlap.
template <class Term>
[[gnu::always_inline]] inline void subtract_rows(double* row, size_t first, size_t stride,
                                                 size_t count, double scale, const Term& term) {
  constexpr size_t kWidth = kLanes<double>;
  constexpr size_t kMost = 6;
  for (size_t column = first; column < stride; column += kMost * kWidth) {
    with_constant<1, kMost>(least(kMost, (stride - column) / kWidth), [&](auto vectors) {
      constexpr size_t kCount = decltype(vectors)::kValue;
      Vector<double> rest[kCount];
#pragma GCC unroll 8
      for (size_t v = 0; v < kCount; ++v) rest[v] = at(row + column + v * kWidth);
      for (size_t k = 0; k < count; ++k) {
        const auto [other, factor] = term(k);
#pragma GCC unroll 8
        for (size_t v = 0; v < kCount; ++v) rest[v] -= at(other + column + v * kWidth) * factor;
      }
#pragma GCC unroll 8
      for (size_t v = 0; v < kCount; ++v) at(row + column + v * kWidth) = rest[v] * scale;
    });
  }
}

struct Multiple {
  const double* row;
  double factor;
};

inline void eliminate(const System& system) {
  const System s = system;
  for (size_t j = 0; j < s.order; ++j) {
    double* row = s.values + j * s.stride;
    subtract_rows(row, j - j % kLanes<double>, s.stride, j, 1, [&](size_t k) {
      const double* other = s.values + k * s.stride;
      return Multiple{other, other[j] * s.inverse_pivots[k]};
    });
    s.inverse_pivots[j] = row[j] > 0 ? 1 / row[j] : __builtin_nan("");
  }
}

inline void substitute(const System& system) {
  const System s = system;
  for (size_t j = s.order; j-- > 0;) {
    double* row = s.values + j * s.stride;
    subtract_rows(row, s.first_side, s.stride, s.order - 1 - j, s.inverse_pivots[j], [&](size_t k) {
      const size_t other = s.order - 1 - k;
      return Multiple{s.values + other * s.stride, row[other]};
    });
  }
}

}  // namespace growmlp::cpu::GROWMLP_ISA
