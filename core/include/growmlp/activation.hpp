#pragma once

#include <cstdint>

namespace growmlp {

/// A unit applies its activation to z = bias + weights . inputs. A radial unit holds a
/// log-sharpness s and a centre c in their place, and has z = -e^s |inputs - c|^2. A smooth
/// ReLU is (z + 1)^2 / 4 between -1 and 1. GELU is the form with tanh.
enum class Activation : std::uint8_t {
  tanh,
  radial,
  relu,
  smooth_relu,
  hard_tanh,
  sign,
  linear,
  sine,
  gelu
};

}  // namespace growmlp
