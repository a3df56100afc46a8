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

/// Outputs that have the same direction for every column. Their hidden units serve no others.
struct OutputGroup {
  /// For each of the network's inputs, the way that it must move them, or 0. A curve has its
  /// column's, and must rise.
  std::vector<int> directions;
  std::vector<size_t> outputs{};
};

std::vector<OutputGroup> groups_of(const Schema& schema, std::span<const InputCurve> curves) {
  std::vector<OutputGroup> groups;
  for (size_t c = 0; c < schema.outputs(); ++c) {
    std::vector<int> directions;
    directions.reserve(schema.inputs.size() + curves.size());
    for (const Variable& input : schema.inputs) directions.push_back(input.direction(c));
    for (const InputCurve& each : curves) directions.push_back(directions[each.input]);
    auto own = std::ranges::find(groups, directions, &OutputGroup::directions);
    if (own == groups.end()) own = groups.insert(own, {directions});
    own->outputs.push_back(c);
  }
  return groups;
}

/// A flag for each signal that can move one of these outputs.
std::vector<bool> sources_of(const Architecture& shape, std::span<const size_t> outputs) {
  std::vector<bool> sources(shape.signal_count());
  for (const size_t c : outputs) sources[shape.output().first_signal + c] = true;
  for (size_t l = shape.layers().size(); l-- > 0;) {
    const PlacedLayer& layer = shape.layers()[l];
    for (size_t unit = layer.units; unit-- > 0;) {
      for (size_t k = 0; k < layer.fan_in(unit) && sources[layer.first_signal + unit]; ++k) {
        if (shape.has_weight(layer.row(unit) + 1 + k)) sources[layer.first_read + k] = true;
      }
    }
  }
  return sources;
}

void prune_contrary_weights(Network& network, const OutputGroup& group) {
  std::vector<std::uint8_t> mask = whole_mask(network.shape);
  std::vector<int> directions = group.directions;
  const std::vector<bool> sources = sources_of(network.shape, group.outputs);
  for (const PlacedLayer& layer : network.shape.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const size_t first = layer.row(unit) + 1;
      const size_t reads = sources[layer.first_signal + unit] ? layer.fan_in(unit) : 0;
      const auto push = [&](size_t k) {
        return mask[first + k] * network.weights[first + k] * directions[layer.first_read + k];
      };
      double vote = 0;
      for (size_t k = 0; k < reads; ++k) vote += push(k);
      const int way = &layer == &network.shape.output() || vote >= 0 ? 1 : -1;
      bool moves = false;
      for (size_t k = 0; k < reads; ++k) {
        moves = moves || way * push(k) > 0;
        if (way * push(k) < 0) mask[first + k] = 0;
      }
      directions.push_back(moves ? way : 0);
    }
  }
  set_mask(network, std::move(mask));
}

/// Gives the first layer's constrained curves rising heights, in place of their plain inputs.
void start_rising_curves(const Schema& schema, CurvedNetwork& start,
                         std::vector<std::uint8_t>& mask) {
  for (InputCurve& each : start.curves) {
    if (!schema.inputs[each.input].has_direction()) continue;
    std::vector<double>& heights = each.curve.heights;
    std::adjacent_difference(heights.begin(), heights.end(), heights.begin());
    heights[0] = 0;
    std::partial_sum(heights.begin(), heights.end(), heights.begin(),
                     [](double sum, double rise) { return sum + std::abs(rise); });
    const double top = heights.back();
    for (double& height : heights) height = top > 0 ? 2 * height / top - 1 : 0;
    // Beside the plain input, a curve would learn to fall where the column's effect is flat.
    const PlacedLayer& first = start.network.shape.layers()[0];
    for (size_t unit = 0; unit < first.units; ++unit) mask[first.row(unit) + 1 + each.input] = 0;
  }
}

}  // namespace

bool is_monotone(const Model& model) {
  if (std::ranges::none_of(model.schema.inputs, &Variable::has_direction)) return true;
  for (const Variable& input : model.schema.inputs) {
    if (input.has_direction() && input.curve && !std::ranges::is_sorted(input.curve->heights))
      return false;
  }
  CurvedNetwork pruned{model.network};
  prune_contrary_weights(model.schema, pruned);
  return pruned.network.weights == model.network.weights;
}

void make_curves_rise(const Schema& schema, std::span<InputCurve> curves) {
  for (InputCurve& each : curves) {
    if (!schema.inputs[each.input].has_direction()) continue;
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

void prune_contrary_weights(const Schema& schema, CurvedNetwork& network) {
  for (const OutputGroup& group : groups_of(schema, network.curves))
    prune_contrary_weights(network.network, group);
}

void start_monotone(const Schema& schema, CurvedNetwork& start) {
  Network& network = start.network;
  const Architecture& shape = network.shape;
  std::vector<OutputGroup> groups = groups_of(schema, start.curves);
  std::vector<std::uint8_t> mask = whole_mask(shape);
  start_rising_curves(schema, start, mask);
  // For each signal, the group that it serves. An input serves all.
  std::vector<const OutputGroup*> owners(shape.inputs());
  for (const PlacedLayer& layer : shape.layers()) {
    const bool is_output = &layer == &shape.output();
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const auto has_it = [&](const OutputGroup& own) {
        return std::ranges::count(own.outputs, unit) > 0;
      };
      const OutputGroup& group =
          is_output ? *std::ranges::find_if(groups, has_it) : groups[unit % groups.size()];
      const int way = is_output ? 1 : std::array{1, -1, 0}[unit / groups.size() % 3];
      // Weights of one sign add up where random ones would cancel, so they start smaller.
      const double share = layer.first_read == 0 ? 1 : 0.5;
      bool moves = false;
      for (size_t k = 0; k < layer.fan_in(unit); ++k) {
        const size_t place = layer.row(unit) + 1 + k;
        const size_t read = layer.first_read + k;
        const int own = group.directions[read];
        moves = moves || own != 0;
        if (own != 0) network.weights[place] = share * way * own * std::abs(network.weights[place]);
        if ((own != 0 && way == 0) || (owners[read] != nullptr && owners[read] != &group))
          mask[place] = 0;
      }
      owners.push_back(&group);
      for (OutputGroup& each : groups)
        each.directions.push_back(&each == &group && moves ? way : 0);
    }
  }
  set_mask(network, std::move(mask));
}

}  // namespace growmlp
