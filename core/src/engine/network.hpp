// What the library does with networks, beyond growmlp/network.hpp.
#pragma once

#include "engine/activation.hpp"
#include "growmlp/network.hpp"

namespace growmlp {

Network with_output_activation(const Network& network, Activation activation);

/// What a unit computes from the signals that it reads.
double unit_state(Activation activation, std::span<const double> unit, const double* reads);
/// Its derivative by z, of which `state` is the activation.
double unit_slope(Activation activation, std::span<const double> unit, const double* reads,
                  double state);

}  // namespace growmlp
