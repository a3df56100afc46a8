// The back ends instantiate `activate` and `slope` for scalars, SIMD vectors and the GPU. A new
// activation needs an enumerator, a name, a case in each, and one in each export.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#ifdef __CUDACC__
#define GROWMLP_ANYWHERE __host__ __device__ __forceinline__
#else
#define GROWMLP_ANYWHERE [[gnu::always_inline]] inline
#endif

namespace growmlp {

/// A unit applies its activation to z = bias + weights . inputs. A radial unit holds a
/// log-sharpness s and a centre c in their place, and has z = -e^s |inputs - c|^2. A smooth
/// ReLU is (z + 1)^2 / 4 between -1 and 1.
enum class Activation : std::uint8_t { tanh, radial, relu, smooth_relu, hard_tanh, sign, linear };

/// As written in model files and on the command line, in the order of the enumerators.
inline constexpr std::array<std::string_view, 7> kActivationNames{
    "tanh", "radial", "relu", "smooth-relu", "hard-tanh", "sign", "linear"};

struct ScalarMath {
  GROWMLP_ANYWHERE static double tanh(double x) { return ::tanh(x); }
  GROWMLP_ANYWHERE static double exp(double x) { return ::exp(x); }
  GROWMLP_ANYWHERE static double sqrt(double x) { return ::sqrt(x); }
  GROWMLP_ANYWHERE static float sqrt(float x) { return ::sqrtf(x); }
  GROWMLP_ANYWHERE static float tanh(float x) { return ::tanhf(x); }
  GROWMLP_ANYWHERE static float exp(float x) { return ::expf(x); }
};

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
    case Activation::linear: break;
  }
  return z;
}

/// The derivative with respect to z, given the unit's state h = activate(z).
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
    case Activation::linear: break;
  }
  return one;
}

/// The z at which dependence identification aims a unit whose target is `h`, in (-1, 1).
inline double right_inverse(Activation activation, double h) {
  return activation == Activation::tanh ? std::atanh(h) : h;
}

}  // namespace growmlp
