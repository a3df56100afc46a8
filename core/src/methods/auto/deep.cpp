#include "methods/auto/deep.hpp"

namespace growmlp::automatic {

Architecture deep_shape(size_t inputs, size_t width, Activation activation, size_t outputs) {
  const Layer later{width / 2, activation};
  return {inputs, {{width, activation}, later, later, {outputs, Activation::linear}}};
}

Network with_random_weights(const Architecture& shape, Random random) {
  Network network(shape);
  for (size_t index = 0; index < shape.layers().size(); ++index) {
    const PlacedLayer& layer = shape.layers()[index];
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const std::span<double> weights = network.unit(index, unit);
      for (double& weight : weights)
        weight = random.normal() / std::sqrt(static_cast<double>(weights.size()));
      // With no bias, tanh units could only make odd functions.
      if (layer.activation == Activation::tanh) weights[0] = random.normal() / 2;
    }
  }
  return network;
}

}  // namespace growmlp::automatic
