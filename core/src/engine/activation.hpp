// The activations' names and formulas, which the back ends instantiate for scalars, SIMD vectors
// and the GPU. No switch over an Activation has a default, so the compiler asks for each new case.
#pragma once

#include <array>
#include <cmath>
#include <string_view>
#include <type_traits>

#include "growmlp/activation.hpp"

#ifdef __CUDACC__
#define GROWMLP_ANYWHERE __host__ __device__ __forceinline__
#else
#define GROWMLP_ANYWHERE [[gnu::always_inline]] inline
#endif

namespace growmlp {

/// As written in model files and on the command line. Empty for a number past the last enumerator.
constexpr std::string_view activation_name(Activation activation) {
  switch (activation) {
    case Activation::tanh: return "tanh";
    case Activation::radial: return "radial";
    case Activation::relu: return "relu";
    case Activation::smooth_relu: return "smooth-relu";
    case Activation::hard_tanh: return "hard-tanh";
    case Activation::sign: return "sign";
    case Activation::linear: return "linear";
    case Activation::sine: return "sine";
    case Activation::gelu: return "gelu";
  }
  return {};
}

inline constexpr std::size_t kActivationCount = [] {
  std::size_t count = 0;
  while (!activation_name(static_cast<Activation>(count)).empty()) ++count;
  return count;
}();

/// In the order of the enumerators.
inline constexpr auto kActivationNames = [] {
  std::array<std::string_view, kActivationCount> names;
  for (std::size_t i = 0; i < names.size(); ++i)
    names[i] = activation_name(static_cast<Activation>(i));
  return names;
}();

struct ScalarMath {
  GROWMLP_ANYWHERE static double tanh(double x) { return ::tanh(x); }
  GROWMLP_ANYWHERE static double exp(double x) { return ::exp(x); }
  GROWMLP_ANYWHERE static double log(double x) { return ::log(x); }
  GROWMLP_ANYWHERE static float log(float x) { return ::logf(x); }
  GROWMLP_ANYWHERE static double sqrt(double x) { return ::sqrt(x); }
  GROWMLP_ANYWHERE static float sqrt(float x) { return ::sqrtf(x); }
  GROWMLP_ANYWHERE static float tanh(float x) { return ::tanhf(x); }
  GROWMLP_ANYWHERE static float exp(float x) { return ::expf(x); }
};

namespace detail {

/// In the type of the value's own numbers, which a vector requires.
template <class Value>
GROWMLP_ANYWHERE auto constant(double number) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return static_cast<Value>(number);
  } else {
    return static_cast<std::remove_cvref_t<decltype(Value{}[0])>>(number);
  }
}

/// The sine, or the cosine, in arithmetic that vectors have too.
template <class Value>
GROWMLP_ANYWHERE Value wave(Value z, bool cosine) {
  constexpr double kPi = 3.14159265358979323846;
  constexpr bool kSingle = sizeof(constant<Value>(0)) == sizeof(float);
  const auto rounder = constant<Value>(kSingle ? 0x1.8p23 : 0x1.8p52);
  const Value turns = (z * constant<Value>(0.5 / kPi) + rounder) - rounder;
  // The first part of 2 pi has so few bits that its product is exact.
  const Value angle =
      (z - turns * constant<Value>(6.28125)) - turns * constant<Value>(0.0019353071795864769253);
  const Value half = Value{} + constant<Value>(kPi);
  Value x = angle < Value{} ? -angle : angle;
  x = x > half + 1 ? half : x;
  x = cosine ? half / 2 - x : (x > half / 2 ? half - x : x);
  Value series = Value{} + 1;
  for (int n = kSingle ? 13 : 23; n > 1; n -= 2)
    series = 1 - series * (x * x) * constant<Value>(1.0 / (n * (n - 1)));
  return cosine ? x * series : (angle < Value{} ? -x : x) * series;
}

inline constexpr double kGeluLinear = 0.7978845608028654;
inline constexpr double kGeluCubic = 0.044715 * kGeluLinear;

template <class Math, class Value>
GROWMLP_ANYWHERE Value gelu_gate(Value z) {
  return (1 +
          Math::tanh(z * (constant<Value>(kGeluLinear) + constant<Value>(kGeluCubic) * z * z))) /
         2;
}

}  // namespace detail

/// A NaN must stay a NaN: that is how a diverged member is noticed.
template <class Math = ScalarMath, class Value>
GROWMLP_ANYWHERE Value activate(Activation activation, Value z) {
  const Value zero{};
  const Value one = zero + 1;
  switch (activation) {
    case Activation::tanh: return Math::tanh(z);
    case Activation::radial: return Math::exp(z);
    case Activation::relu: return z < zero ? zero : z;
    case Activation::smooth_relu: return z > one ? z : (z < -one ? zero : (z + 1) * (z + 1) / 4);
    case Activation::hard_tanh: return z > one ? one : (z < -one ? -one : z);
    case Activation::sign: return z > zero ? one : (z < zero ? -one : z);
    case Activation::sine: return detail::wave(z, false);
    case Activation::gelu: return z * detail::gelu_gate<Math>(z);
    case Activation::linear: break;
  }
  return z;
}

/// The derivative with respect to z, given the unit's state h = activate(z). NaN where the state
/// does not tell it.
template <class Math = ScalarMath, class Value>
GROWMLP_ANYWHERE Value slope(Activation activation, Value h) {
  const Value zero{};
  const Value one = zero + 1;
  switch (activation) {
    case Activation::tanh: return one - h * h;
    case Activation::radial: return h;
    case Activation::relu: return h > zero ? one : zero;
    case Activation::smooth_relu: return Math::sqrt(h > one ? one : h);
    case Activation::hard_tanh: return h * h < one ? one : zero;
    case Activation::sign: return zero;
    case Activation::sine:
    case Activation::gelu: return zero + NAN;
    case Activation::linear: break;
  }
  return one;
}

/// Whether the activation never falls. Only then does a unit's state tell its slope.
GROWMLP_ANYWHERE constexpr bool only_rises(Activation activation) {
  switch (activation) {
    case Activation::tanh:
    case Activation::radial:
    case Activation::relu:
    case Activation::smooth_relu:
    case Activation::hard_tanh:
    case Activation::sign:
    case Activation::linear: return true;
    case Activation::sine:
    case Activation::gelu: break;
  }
  return false;
}

/// The derivative at z.
template <class Math = ScalarMath, class Value>
GROWMLP_ANYWHERE Value slope_at(Activation activation, Value z) {
  using detail::constant;
  switch (activation) {
    case Activation::sine: return detail::wave(z, true);
    case Activation::gelu: {
      const Value gate = detail::gelu_gate<Math>(z);
      return gate + 2 * gate * (1 - gate) * z *
                        (constant<Value>(detail::kGeluLinear) +
                         constant<Value>(3 * detail::kGeluCubic) * z * z);
    }
    case Activation::tanh:
    case Activation::radial:
    case Activation::relu:
    case Activation::smooth_relu:
    case Activation::hard_tanh:
    case Activation::sign:
    case Activation::linear: break;
  }
  return slope<Math>(activation, activate<Math>(activation, z));
}

/// The derivative from what a back end keeps: the state if the activation only rises, and else z.
template <class Math = ScalarMath, class Value>
GROWMLP_ANYWHERE Value slope_from(Activation activation, Value kept) {
  return only_rises(activation) ? slope<Math>(activation, kept) : slope_at<Math>(activation, kept);
}

/// The z at which dependence identification aims a unit whose target is `h`, in (-1, 1).
inline double right_inverse(Activation activation, double h) {
  return activation == Activation::tanh ? std::atanh(h) : h;
}

}  // namespace growmlp
