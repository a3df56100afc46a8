#include "trust/monotone.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp {
namespace {

std::vector<std::uint8_t> whole_mask(const Architecture& shape) {
  return shape.mask().empty() ? std::vector<std::uint8_t>(shape.weight_count(), 1) : shape.mask();
}

void set_mask(Network& network, std::vector<std::uint8_t> mask) {
  for (size_t i = 0; i < mask.size(); ++i) network.weights[i] *= mask[i];
  const Architecture& shape = network.shape;
  network.shape = {shape.inputs(), {shape.layers().begin(), shape.layers().end()}, std::move(mask)};
}

}  // namespace

std::vector<int> directions_of(const Schema& schema, std::span<const InputCurve> curves) {
  std::vector<int> directions(schema.inputs.size());
  std::ranges::transform(schema.inputs, directions.begin(), &Variable::direction);
  for (const InputCurve& each : curves) directions.push_back(schema.inputs[each.input].direction);
  return directions;
}

bool is_monotone(const Model& model) {
  if (std::ranges::none_of(model.schema.inputs, &Variable::direction)) return true;
  for (const Variable& input : model.schema.inputs) {
    if (input.direction != 0 && input.curve && !std::ranges::is_sorted(input.curve->heights))
      return false;
  }
  Network pruned = model.network;
  prune_contrary_weights(pruned, directions_of(model.schema));
  return pruned.weights == model.network.weights;
}

void make_curves_rise(const Schema& schema, std::span<InputCurve> curves) {
  for (InputCurve& each : curves) {
    if (schema.inputs[each.input].direction == 0) continue;
    // Pools adjacent violators: each block is a mean and a length.
    std::vector<std::pair<double, size_t>> blocks;
    for (double mean : each.curve.heights) {
      size_t length = 1;
      for (; !blocks.empty() && blocks.back().first > mean; blocks.pop_back()) {
        length += blocks.back().second;
        mean = std::lerp(mean, blocks.back().first,
                         static_cast<double>(blocks.back().second) / static_cast<double>(length));
      }
      blocks.emplace_back(mean, length);
    }
    auto height = each.curve.heights.begin();
    for (const auto& [mean, length] : blocks) height = std::fill_n(height, length, mean);
  }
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

void start_monotone(const Schema& schema, CurvedNetwork& start) {
  Network& network = start.network;
  std::vector<int> directions = directions_of(schema, start.curves);
  std::vector<std::uint8_t> mask = whole_mask(network.shape);
  for (InputCurve& each : start.curves) {
    if (directions[each.input] == 0) continue;
    std::vector<double>& heights = each.curve.heights;
    std::adjacent_difference(heights.begin(), heights.end(), heights.begin());
    heights[0] = 0;
    std::partial_sum(heights.begin(), heights.end(), heights.begin(),
                     [](double sum, double rise) { return sum + std::abs(rise); });
    const double top = heights.back();
    for (double& height : heights) height = top > 0 ? 2 * height / top - 1 : 0;
    // Beside the plain input, a curve would learn to fall where the column's effect is flat.
    const PlacedLayer& first = network.shape.layers()[0];
    for (size_t unit = 0; unit < first.units; ++unit) mask[first.row(unit) + 1 + each.input] = 0;
  }
  for (const PlacedLayer& layer : network.shape.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const int way = &layer == &network.shape.output() ? 1 : std::array{1, -1, 0}[unit % 3];
      // Weights of one sign add up where random ones would cancel, so they start smaller.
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
