#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "growmlp/activation.hpp"

namespace growmlp {

using std::size_t;

struct Layer {
  size_t units = 0;
  Activation activation = Activation::tanh;
  /// Each unit also reads the units before it in this layer.
  bool cascade = false;
  /// The layer reads the inputs and every earlier layer, not only the one before it.
  bool shortcuts = false;

  bool operator==(const Layer&) const = default;
};

/// Where a layer sits. A network's *signals* are its inputs, then its units layer by layer, and a
/// unit reads one run of them. The layer's weights are a row-major `units` x `width` matrix whose
/// rows are a bias, then a weight per signal read. In a cascade the rest of each row stays zero.
struct PlacedLayer : Layer {
  size_t first_read = 0;
  size_t first_signal = 0;
  size_t offset = 0;
  size_t width = 0;

  /// Signals read from outside the layer.
  constexpr size_t reads() const { return first_signal - first_read; }
  constexpr size_t fan_in(size_t unit) const { return reads() + (cascade ? unit : 0); }
  constexpr size_t row(size_t unit) const { return offset + unit * width; }

  bool operator==(const PlacedLayer&) const = default;
};

class Architecture {
 public:
  Architecture() : Architecture(0, {Layer{}}) {}
  /// The last of `layers` is the output layer, which is neither a cascade nor radial.
  /// `mask` is empty, or has a flag for each weight: 0 if it is pruned. A bias never is.
  Architecture(size_t inputs, const std::vector<Layer>& layers,
               std::vector<std::uint8_t> mask = {});

  size_t inputs() const { return inputs_; }
  std::span<const PlacedLayer> layers() const { return layers_; }
  std::span<const PlacedLayer> hidden() const { return layers().first(layers_.size() - 1); }
  const PlacedLayer& output() const { return layers_.back(); }

  size_t signal_count() const { return output().first_signal + output().units; }
  /// The length of a weight vector, a cascade's fixed zeros included.
  size_t weight_count() const { return output().row(output().units); }
  /// The units of each hidden layer that has any. A constant is a network with one that has none.
  std::vector<size_t> hidden_sizes() const;
  /// Empty if no weight is pruned. A pruned weight keeps its place in a weight vector, as a zero.
  const std::vector<std::uint8_t>& mask() const { return mask_; }
  bool has_weight(size_t position) const { return mask_.empty() || mask_[position] != 0; }
  /// Weights and biases that exist. Model::parameters also counts the inputs' curves.
  size_t parameter_count() const;

  bool operator==(const Architecture&) const = default;

 private:
  size_t inputs_;
  std::vector<PlacedLayer> layers_;
  std::vector<std::uint8_t> mask_;
};

struct Network {
  Architecture shape;
  std::vector<double> weights;

  Network() = default;
  /// All weights start at zero.
  explicit Network(Architecture architecture);

  /// The bias and weights of one unit.
  std::span<double> unit(size_t layer, size_t index);
  std::span<const double> unit(size_t layer, size_t index) const;
};

/// A piecewise-linear function: straight between its knots, and flat beyond the first and last.
struct Curve {
  /// At least two, rising strictly.
  std::vector<double> knots;
  std::vector<double> heights;

  /// NaN gives NaN.
  double operator()(double x) const;
  bool operator==(const Curve&) const = default;
};

/// Appends a unit to the last hidden layer, with outgoing weights of zero.
Network with_unit(const Network& network, std::span<const double> unit);
/// Removes a unit of the last hidden layer, and every weight that reads it.
Network without_unit(const Network& network, size_t index);
/// Adds a hidden layer before the output layer. The weights of both start at zero.
Network with_layer(const Network& network, const Layer& layer);

/// Fills in every signal of one row, given the inputs at the front of `signals`.
void propagate(const Architecture& shape, std::span<const double> weights,
               std::span<double> signals);

}  // namespace growmlp
