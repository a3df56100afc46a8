#include "trust/monotone.hpp"

#include <algorithm>

namespace growmlp {
namespace {

std::vector<std::uint8_t> whole_mask(const Architecture& shape) {
  return shape.mask().empty() ? std::vector<std::uint8_t>(shape.weight_count(), 1) : shape.mask();
}

void set_mask(Network& network, std::vector<std::uint8_t> mask) {
  for (size_t i = 0; i < mask.size(); ++i) network.weights[i] *= mask[i];
  const Architecture& shape = network.shape;
  network.shape = {shape.inputs(),
                   {shape.layers().begin(), shape.layers().end()},
                   std::move(mask),
                   shape.curve_parameters()};
}

}  // namespace

std::vector<int> directions_of(const Schema& schema, const Network& network) {
  std::vector<int> directions(network.shape.inputs());
  std::ranges::transform(schema.inputs, directions.begin(), &Variable::direction);
  return directions;
}

bool is_monotone(const Model& model) {
  if (std::ranges::none_of(model.schema.inputs, &Variable::direction)) return true;
  Network pruned = model.network;
  prune_contrary_weights(pruned, directions_of(model.schema, pruned));
  return pruned.weights == model.network.weights;
}

void prune_contrary_weights(Network& network, std::vector<int> directions) {
  std::vector<std::uint8_t> mask = whole_mask(network.shape);
  for (const PlacedLayer& layer : network.shape.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const size_t first = layer.row(unit) + 1;
      const auto push = [&](size_t k) {
        return mask[first + k] * network.weights[first + k] * directions[layer.first_read + k];
      };
      double vote = 0;
      for (size_t k = 0; k < layer.fan_in(unit); ++k) vote += push(k);
      const int way = &layer == &network.shape.output() || vote >= 0 ? 1 : -1;
      bool moves = false;
      for (size_t k = 0; k < layer.fan_in(unit); ++k) {
        moves = moves || way * push(k) > 0;
        if (way * push(k) < 0) mask[first + k] = 0;
      }
      directions.push_back(moves ? way : 0);
    }
  }
  set_mask(network, std::move(mask));
}

void start_monotone(Network& network, std::vector<int> directions) {
  std::vector<std::uint8_t> mask = whole_mask(network.shape);
  for (const PlacedLayer& layer : network.shape.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const int way = &layer == &network.shape.output() ? 1 : std::array{1, -1, 0}[unit % 3];
      // Weights of one sign add up, where random ones would cancel.
      const double share = layer.first_read == 0 ? 1 : 0.5;
      for (size_t k = 0; k < layer.fan_in(unit); ++k) {
        const size_t place = layer.row(unit) + 1 + k;
        const int own = directions[layer.first_read + k];
        if (own != 0) network.weights[place] = share * way * own * std::abs(network.weights[place]);
        if (own != 0 && way == 0) mask[place] = 0;
      }
      directions.push_back(way);
    }
  }
  set_mask(network, std::move(mask));
}

}  // namespace growmlp
