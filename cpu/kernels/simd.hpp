// Vectors of this translation unit's instruction set. All that is compiled per instruction set
// stays in a namespace of its own and calls no shared inline function, because the linker would be
// free to hand its AVX-512 copy of one to the baseline.
#pragma once

#include <cstdint>
#include <utility>
#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "kernels.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

#if defined(__AVX512F__)
inline constexpr size_t kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr size_t kVectorBytes = 32;
#else
inline constexpr size_t kVectorBytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr size_t kRegisters = 32;
#else
inline constexpr size_t kRegisters = 16;
#endif

/// Of a product's block of sums. NEON keeps each row's factor in a register, and a sixth row would
/// push sums out to the stack.
#ifdef __aarch64__
inline constexpr size_t kBlockRows = 5;
#else
inline constexpr size_t kBlockRows = 6;
#endif

template <class Real>
struct Format;

template <>
struct Format<double> {
  using Vector = double __attribute__((vector_size(kVectorBytes)));
  using Word = std::uint64_t;
  using Bits = Word __attribute__((vector_size(kVectorBytes)));
  static constexpr unsigned kMantissaBits = 52;
  /// Adding this rounds to a whole k, and leaves the biased exponent of 2^(k-1) in the low bits.
  static constexpr double kRounder = 0x1.8p52 + 1022;
  /// Keeps the square of an exponential clear of overflow and of slow subnormal numbers.
  static constexpr double kLargestExponent = 300;
};

template <>
struct Format<float> {
  using Vector = float __attribute__((vector_size(kVectorBytes)));
  using Word = std::uint32_t;
  using Bits = Word __attribute__((vector_size(kVectorBytes)));
  static constexpr unsigned kMantissaBits = 23;
  static constexpr float kRounder = 0x1.8p23F + 126;
  static constexpr float kLargestExponent = 30;
};

template <class Real>
using Vector = typename Format<Real>::Vector;
template <class Real>
inline constexpr size_t kLanes = kVectorBytes / sizeof(Real);

template <class Real>
[[gnu::always_inline]] inline Vector<Real>& at(Real* address) {
  return *reinterpret_cast<Vector<Real>*>(address);
}

template <class Real>
[[gnu::always_inline]] inline Vector<Real> at(const Real* address) {
  return *reinterpret_cast<const Vector<Real>*>(address);
}

template <class Real>
[[gnu::always_inline]] inline Vector<Real> unaligned(const Real* address) {
  Vector<Real> value;
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}

template <class V, size_t... Lane>
[[gnu::always_inline]] inline auto fold_halves(V x, std::index_sequence<Lane...> /*low_half*/) {
  constexpr size_t kHalf = sizeof...(Lane);
  if constexpr (kHalf == 1) {
    return x[0] + x[1];
  } else {
    return fold_halves(
        __builtin_shufflevector(x, x, Lane...) + __builtin_shufflevector(x, x, (kHalf + Lane)...),
        std::make_index_sequence<kHalf / 2>{});
  }
}

template <class Real>
[[gnu::always_inline]] inline Real sum_of_lanes(Vector<Real> x) {
  return fold_halves(x, std::make_index_sequence<kLanes<Real> / 2>{});
}

/// To within plus or minus `bound`. NaN stays NaN: Arm's min and max keep it, and x86's return
/// their second operand.
template <class Real>
[[gnu::always_inline]] inline Vector<Real> clamp(Vector<Real> x, Real bound) {
  const Vector<Real> high = Vector<Real>{} + bound;
  [[maybe_unused]] constexpr bool kWide = sizeof(Real) == sizeof(double);
#if defined(__AVX512F__)
  // The masked forms, since g++ 12 warns of the unset vector inside the plain ones.
  if constexpr (kWide) return _mm512_maskz_max_pd(0xFF, -high, _mm512_maskz_min_pd(0xFF, high, x));
  if constexpr (!kWide)
    return _mm512_maskz_max_ps(0xFFFF, -high, _mm512_maskz_min_ps(0xFFFF, high, x));
#elif defined(__AVX2__)
  if constexpr (kWide) return _mm256_max_pd(-high, _mm256_min_pd(high, x));
  if constexpr (!kWide) return _mm256_max_ps(-high, _mm256_min_ps(high, x));
#elif defined(__aarch64__)
  if constexpr (kWide) return vmaxq_f64(-high, vminq_f64(high, x));
  if constexpr (!kWide) return vmaxq_f32(-high, vminq_f32(high, x));
#else
  return x > high ? high : (x < -high ? -high : x);
#endif
}

template <class Real>
constexpr size_t whole_vectors(size_t count) {
  return (count + kLanes<Real> - 1) / kLanes<Real> * kLanes<Real>;
}

inline size_t least(size_t a, size_t b) { return a < b ? a : b; }

template <size_t Value>
struct Constant {
  static constexpr size_t kValue = Value;
};

/// Calls `body(Constant<value>{})` for a value in [First, Last] that is known only at run time.
template <size_t First, size_t Last, class Body>
[[gnu::always_inline]] inline void with_constant(size_t value, const Body& body) {
  if (Last == First || value == Last) {
    body(Constant<Last>{});
  } else if constexpr (Last > First) {
    with_constant<First, Last - 1>(value, body);
  }
}

}  // namespace growmlp::cpu::GROWMLP_ISA
