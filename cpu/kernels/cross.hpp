#pragma once

#include "kernels/simd.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

/// The sums of neighbouring lanes: a's, then b's.
template <class V, size_t... Lane>
[[gnu::always_inline]] inline V pair_sums(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (2 * Lane)...) +
         __builtin_shufflevector(a, b, (2 * Lane + 1)...);
}

/// Leaves the total of vectors[i] in the array's i-th number. Summing many vectors at once costs
/// three operations each, against seven or more for one alone.
template <class Real, size_t Count, size_t Width = kLanes<Real>>
[[gnu::always_inline]] inline void total_lanes(Vector<Real>* vectors) {
  if constexpr (Width > 1) {
#pragma GCC unroll 16
    for (size_t i = 0; i < Count; i += 2) {
      vectors[i / 2] = pair_sums(vectors[i], vectors[i + 1 < Count ? i + 1 : i],
                                 std::make_index_sequence<kLanes<Real>>{});
    }
    total_lanes<Real, (Count + 1) / 2, Width / 2>(vectors);
  }
}

/// One register block of sums. On the `Diagonal`, only those with j >= i.
template <class Real, size_t Left, size_t Right, bool Diagonal = false>
void cross_block(const Real* const* left, const Real* const* right, size_t rows, double* sums,
                 size_t stride, const char* wanted) {
  Vector<Real> products[Left * Right] = {};
  for (size_t r = 0; r < rows; r += kLanes<Real>) {
    __builtin_prefetch(wanted + r * sizeof(Real), 0, 2);
#pragma GCC unroll 8
    for (size_t j = 0; j < Right; ++j) {
      const Vector<Real> value = at(right[j] + r);
#pragma GCC unroll 8
      for (size_t i = 0; i < Left; ++i) {
        if (!Diagonal || j >= i) products[i * Right + j] += at(left[i] + r) * value;
      }
    }
  }
  total_lanes<Real, Left * Right>(products);
#pragma GCC unroll 8
  for (size_t i = 0; i < Left; ++i) {
#pragma GCC unroll 8
    for (size_t j = 0; j < Right; ++j) {
      const size_t index = i * Right + j;
      sums[i * stride + j] += products[index / kLanes<Real>][index % kLanes<Real>];
    }
  }
}

/// The next `bytes` to fetch, or `at_hand` if there are no more.
inline const char* take(Lookahead* lookahead, size_t bytes, const void* at_hand) {
  for (size_t i = 0; lookahead != nullptr && i < 2; ++i) {
    Lookahead::Range& range = lookahead->ranges[i];
    if (static_cast<size_t>(range.end - range.next) >= bytes) return (range.next += bytes) - bytes;
  }
  return static_cast<const char*>(at_hand);
}

template <class Real>
void cross(const Crossing<Real>& job) {
  constexpr size_t kLeft = kRegisters == 32 ? 4 : 3;
  constexpr size_t kRight = 4;
  for (size_t i = 0; i < job.left_count; i += kLeft) {
    const size_t height = least(kLeft, job.left_count - i);
    const size_t end = least(job.right_count, i + height - 1 + job.reach);
    for (size_t j = job.upper ? i : 0; j < end; j += kRight) {
      const size_t width = least(kRight, end - j);
      auto* block = cross_block<Real, kLeft, kRight, true>;
      if (!job.upper || j > i || height < kLeft || width < kRight) {
        with_constant<1, kLeft>(height, [&](auto left) {
          with_constant<1, kRight>(width, [&](auto right) {
            block = cross_block<Real, decltype(left)::kValue, decltype(right)::kValue>;
          });
        });
      }
      block(job.left + i, job.right + j, job.rows, job.sums + i * job.sum_stride + j,
            job.sum_stride, take(job.lookahead, job.rows * sizeof(Real), job.left[i]));
    }
  }
}

}  // namespace growmlp::cpu::GROWMLP_ISA
