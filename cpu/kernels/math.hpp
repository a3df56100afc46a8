#pragma once

#include <numbers>

#include "kernels/simd.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

/// To a few units in the last place, with one division each. tanh and exp keep a NaN.
template <class Real>
struct VectorMath {
  using V = Vector<Real>;

  [[gnu::always_inline]] static V tanh(V x) {
    // With no subtraction of near-equal terms, so that small results keep their relative accuracy.
    const auto [half_power, odd, even] = split(x);
    const V shared = (half_power - Real{0.5}) * (even + odd);
    return (shared + odd) / (shared + even);
  }

  [[gnu::always_inline]] static V exp(V x) {
    const auto [half_power, odd, even] = split(x * Real{0.5});
    return (half_power + half_power) * (even + odd) / (even - odd);
  }

  [[gnu::always_inline]] static V sqrt(V x) {
    // With -fno-math-errno, the compiler makes one instruction of this.
    for (size_t lane = 0; lane < kLanes<Real>; ++lane)
      x[lane] = sizeof(Real) == sizeof(float) ? __builtin_sqrtf(x[lane]) : __builtin_sqrt(x[lane]);
    return x;
  }

  /// For x above zero. float32 may have only 12 good bits: enough for the length of a
  /// step.
  [[gnu::always_inline]] static V inverse_sqrt(V x) {
#if defined(__AVX512F__)
    if constexpr (sizeof(Real) == sizeof(float)) return _mm512_maskz_rsqrt14_ps(0xFFFF, x);
#elif defined(__AVX2__)
    if constexpr (sizeof(Real) == sizeof(float)) return _mm256_rsqrt_ps(x);
#elif defined(__aarch64__)
    if constexpr (sizeof(Real) == sizeof(float)) {
      // The estimate has 8 bits, and one of Newton's steps doubles them.
      const V estimate = vrsqrteq_f32(x);
      return estimate * vrsqrtsq_f32(x * estimate, estimate);
    }
#endif
    return 1 / sqrt(x);
  }

  /// For x of 1 or more, as k ln 2 + 2 artanh z, with |z| < 0.172.
  [[gnu::always_inline]] static V log(V x) {
    using Bits = typename Format<Real>::Bits;
    constexpr unsigned kShift = Format<Real>::kMantissaBits;
    const auto bits = [](V value) { return reinterpret_cast<Bits>(value); };
    const Bits k = (bits(x) - bits(V{} + std::numbers::sqrt2_v<Real> / 2)) >> kShift;
    const V mantissa = reinterpret_cast<V>(bits(x) - (k << kShift));
    const V z = (mantissa - 1) / (mantissa + 1);
    V series{};
#pragma GCC unroll 16
    for (int power = sizeof(Real) == sizeof(float) ? 9 : 19; power > 0; power -= 2) {
      series = series * (z * z) + Real{2} / static_cast<Real>(power);
    }
    const V rounder = V{} + Format<Real>::kRounder;
    return (reinterpret_cast<V>(bits(rounder) + k) - rounder) * std::numbers::ln2_v<Real> +
           series * z;
  }

 private:
  /// e^2x = 2^k e^2r, where half_power = 2^(k-1) and tanh r = odd / even.
  struct Parts {
    V half_power;
    V odd;
    V even;
  };

  [[gnu::always_inline]] static Parts split(V x) {
    constexpr Real kHalfLog2 = std::numbers::ln2_v<Real> / 2;
    x = clamp<Real>(x, Format<Real>::kLargestExponent / 2);
    const V rounded = x * (1 / kHalfLog2) + Format<Real>::kRounder;
    const V r = x - (rounded - Format<Real>::kRounder) * kHalfLog2;
    const V half_power = reinterpret_cast<V>(reinterpret_cast<typename Format<Real>::Bits>(rounded)
                                             << Format<Real>::kMantissaBits);
    // Lambert's continued fraction for tanh, cut where its error on |r| <= ln(2)/4 is rounding.
    const V s = r * r;
    if constexpr (sizeof(Real) == sizeof(float)) return {half_power, r * (s + 15), s * 6 + 15};
    return {half_power, r * ((s * 21 + 1260) * s + 10395), ((s + 210) * s + 4725) * s + 10395};
  }
};

}  // namespace growmlp::cpu::GROWMLP_ISA
