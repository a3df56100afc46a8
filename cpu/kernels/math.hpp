#pragma once

#include <numbers>

#include "kernels/simd.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

/// tanh and exp to a few units in the last place, with one division each. NaN stays NaN.
template <class Real>
struct VectorMath {
  using V = Vector<Real>;

  [[gnu::always_inline]] static V tanh(V x) {
    const auto [power, odd, even] = split(x);
    const V below = power - 1;
    const V above = power + 1;
    return (below * even + above * odd) / (above * even + below * odd);
  }

  [[gnu::always_inline]] static V exp(V x) {
    const auto [power, odd, even] = split(x * Real{0.5});
    return power * (even + odd) / (even - odd);
  }

 private:
  /// e^2x = power * e^2r, where power = 2^k and tanh r = odd / even.
  struct Parts {
    V power;
    V odd;
    V even;
  };

  [[gnu::always_inline]] static Parts split(V x) {
    constexpr Real kHalfLog2 = std::numbers::ln2_v<Real> / 2;
    const V limit = V{} + Format<Real>::kLargestExponent / 2;
    x = limit < x ? limit : x;
    x = -limit > x ? -limit : x;
    const V rounded = x * (1 / kHalfLog2) + Format<Real>::kRounder;
    const V r = x - (rounded - Format<Real>::kRounder) * kHalfLog2;
    const V power = reinterpret_cast<V>(reinterpret_cast<typename Format<Real>::Bits>(rounded)
                                        << Format<Real>::kMantissaBits);
    // Lambert's continued fraction for tanh, cut where its error on |r| <= ln(2)/4 is rounding.
    const V s = r * r;
    return {power, r * ((s * 21 + 1260) * s + 10395), ((s + 210) * s + 4725) * s + 10395};
  }
};

}  // namespace growmlp::cpu::GROWMLP_ISA
