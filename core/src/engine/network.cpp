#include "engine/network.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace growmlp {
namespace {

std::vector<Layer> layers_of(const Network& network) {
  return {network.shape.layers().begin(), network.shape.layers().end()};
}

size_t last_hidden(const Network& network) {
  if (network.shape.hidden().empty()) throw std::invalid_argument("there is no hidden layer");
  return network.shape.hidden().size() - 1;
}

/// A network of other layers and the same inputs, which gets its weights and their mask by copying.
/// Any that it does not copy exist, and are zero.
class Rebuilding {
 public:
  /// Copies the first `kept` layers whole.
  Rebuilding(const Network& old, std::vector<Layer> layers, size_t kept)
      : old_(old),
        layers_(std::move(layers)),
        new_(Architecture(old.shape.inputs(), layers_)),
        mask_(old.shape.mask().empty() ? 0 : new_.weights.size(), 1) {
    copy(0, 0, old.shape.layers()[kept].offset);
  }

  Network& network() { return new_; }

  /// Copies a unit but for its weight at `skipped`, if it has one there.
  void copy_unit(size_t layer, size_t old_unit, size_t new_unit, size_t skipped = SIZE_MAX) {
    const size_t from = old_.shape.layers()[layer].row(old_unit);
    const size_t to = new_.shape.layers()[layer].row(new_unit);
    const size_t length = old_.unit(layer, old_unit).size();
    copy(from, to, std::min(length, skipped));
    if (skipped < length) copy(from + skipped + 1, to + skipped, length - skipped - 1);
  }

  Network finish() {
    new_.shape = Architecture(old_.shape.inputs(), layers_, std::move(mask_));
    return std::move(new_);
  }

 private:
  void copy(size_t from, size_t to, size_t count) {
    std::copy_n(old_.weights.data() + from, count, new_.weights.data() + to);
    if (!mask_.empty()) std::copy_n(old_.shape.mask().data() + from, count, mask_.data() + to);
  }

  const Network& old_;
  std::vector<Layer> layers_;
  Network new_;
  std::vector<std::uint8_t> mask_;
};

}  // namespace

Architecture::Architecture(size_t inputs, const std::vector<Layer>& layers,
                           std::vector<std::uint8_t> mask)
    : inputs_(inputs), mask_(std::move(mask)) {
  if (layers.empty() || layers.back().cascade || layers.back().activation == Activation::radial) {
    throw std::invalid_argument("a network ends in an output layer, neither cascaded nor radial");
  }
  size_t previous = 0;
  size_t signal = inputs;
  size_t offset = 0;
  for (const Layer& layer : layers) {
    PlacedLayer placed{layer, layer.shortcuts ? 0 : previous, signal, offset, 0};
    placed.width = 1 + placed.fan_in(layer.units);
    layers_.push_back(placed);
    previous = signal;
    signal += layer.units;
    offset = placed.row(layer.units);
  }
  if (mask_.empty()) return;
  if (mask_.size() != offset) throw std::invalid_argument("a mask needs a flag for each weight");
  for (const PlacedLayer& layer : layers_) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const auto flags = std::span(mask_).subspan(layer.row(unit), layer.width);
      if (flags[0] == 0) throw std::invalid_argument("a bias cannot be pruned");
      // One form for each mask, so that equal architectures compare equal.
      for (size_t k = 0; k < flags.size(); ++k)
        flags[k] = flags[k] != 0 || k > layer.fan_in(unit) ? 1 : 0;
    }
  }
  if (std::ranges::count(mask_, 0) == 0) mask_.clear();
}

std::vector<size_t> Architecture::hidden_sizes() const {
  std::vector<size_t> sizes;
  for (const PlacedLayer& layer : hidden()) {
    if (layer.units > 0) sizes.push_back(layer.units);
  }
  return sizes;
}

size_t Architecture::parameter_count() const {
  size_t count = 0;
  for (const PlacedLayer& layer : layers_) {
    for (size_t unit = 0; unit < layer.units; ++unit) count += 1 + layer.fan_in(unit);
  }
  return count - std::ranges::count(mask_, 0);
}

Network::Network(Architecture architecture)
    : shape(std::move(architecture)), weights(shape.weight_count()) {}

std::span<double> Network::unit(size_t layer, size_t index) {
  const PlacedLayer& placed = shape.layers()[layer];
  return {weights.data() + placed.row(index), 1 + placed.fan_in(index)};
}

std::span<const double> Network::unit(size_t layer, size_t index) const {
  const PlacedLayer& placed = shape.layers()[layer];
  return {weights.data() + placed.row(index), 1 + placed.fan_in(index)};
}

double Curve::operator()(double x) const {
  // A binary search with no branch to mispredict.
  size_t right = 1;
  for (size_t bins = knots.size() - 1; bins > 1; bins -= bins / 2)
    right += bins / 2 * static_cast<size_t>(x >= knots[right - 1 + bins / 2]);
  const double along = (x - knots[right - 1]) / (knots[right] - knots[right - 1]);
  return heights[right - 1] + std::clamp(along, 0.0, 1.0) * (heights[right] - heights[right - 1]);
}

Network with_unit(const Network& network, std::span<const double> unit) {
  const size_t last = last_hidden(network);
  std::vector<Layer> layers = layers_of(network);
  const size_t added = layers[last].units++;
  Rebuilding result(network, layers, last);
  if (unit.size() != result.network().unit(last, added).size()) {
    throw std::invalid_argument("a new unit needs a bias and one weight for each signal it reads");
  }
  for (const size_t layer : {last, last + 1}) {
    for (size_t old = 0; old < network.shape.layers()[layer].units; ++old) {
      result.copy_unit(layer, old, old);
    }
  }
  std::ranges::copy(unit, result.network().unit(last, added).begin());
  return result.finish();
}

Network without_unit(const Network& network, size_t index) {
  const size_t last = last_hidden(network);
  std::vector<Layer> layers = layers_of(network);
  if (index >= layers[last].units) throw std::invalid_argument("there is no such unit");
  --layers[last].units;
  Rebuilding result(network, layers, last);
  const size_t signal = network.shape.layers()[last].first_signal + index;
  for (const size_t layer : {last, last + 1}) {
    const size_t column = 1 + signal - network.shape.layers()[layer].first_read;
    for (size_t unit = 0; unit < layers[layer].units; ++unit) {
      const size_t old = layer == last && unit >= index ? unit + 1 : unit;
      result.copy_unit(layer, old, unit, column);
    }
  }
  return result.finish();
}

Network with_layer(const Network& network, const Layer& layer) {
  std::vector<Layer> layers = layers_of(network);
  layers.insert(layers.end() - 1, layer);
  return Rebuilding(network, layers, network.shape.hidden().size()).finish();
}

Network with_output_activation(const Network& network, Activation activation) {
  std::vector<Layer> layers = layers_of(network);
  layers.back().activation = activation;
  Network result = network;
  result.shape = Architecture(network.shape.inputs(), layers, network.shape.mask());
  return result;
}

double unit_state(Activation activation, std::span<const double> unit, const double* reads) {
  double sum = 0;
  if (activation == Activation::radial) {
    for (size_t k = 1; k < unit.size(); ++k) sum += std::pow(reads[k - 1] - unit[k], 2);
    return activate(activation, -std::exp(unit[0]) * sum);
  }
  for (size_t k = 1; k < unit.size(); ++k) sum += unit[k] * reads[k - 1];
  return activate(activation, unit[0] + sum);
}

double unit_slope(Activation activation, std::span<const double> unit, const double* reads,
                  double state) {
  return slope_from(activation,
                    only_rises(activation) ? state : unit_state(Activation::linear, unit, reads));
}

void propagate(const Architecture& shape, std::span<const double> weights,
               std::span<double> signals) {
  for (const PlacedLayer& layer : shape.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      signals[layer.first_signal + unit] =
          unit_state(layer.activation, weights.subspan(layer.row(unit), 1 + layer.fan_in(unit)),
                     signals.data() + layer.first_read);
    }
  }
}

}  // namespace growmlp
