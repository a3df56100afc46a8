#include "model/assembly.hpp"

#include <algorithm>

namespace growmlp {
namespace {

/// One of the model's inputs.
struct Source {
  Variable variable;
  /// Its place among the network's inputs.
  size_t signal;
  /// What was taken off its curve, to make that 0 at 0.
  double shift = 0;
};

bool is_read(const Architecture& shape, size_t signal) {
  const PlacedLayer& layer = shape.layers()[0];
  for (size_t unit = 0; unit < layer.units; ++unit) {
    if (shape.has_weight(layer.row(unit) + 1 + signal)) return true;
  }
  return false;
}

/// The inputs of the column whose variables run from `first` to `end`. All of a category's levels
/// stay, or one with no weight would pass for a new one.
std::vector<Source> column_sources(const Schema& schema, const CurvedNetwork& network, size_t first,
                                   size_t end) {
  const Architecture& shape = network.network.shape;
  if (schema.inputs[first].table) {
    std::vector<Source> read;
    for (size_t input = first; input < end; ++input) {
      if (is_read(shape, input)) read.push_back({schema.inputs[input], input});
    }
    return read;
  }
  std::vector<Source> sources{{schema.inputs[first], first}};
  for (size_t c = 0; c < network.curves.size(); ++c) {
    if (network.curves[c].input != first || !is_read(shape, schema.inputs.size() + c)) continue;
    Curve curve = network.curves[c].curve;
    const double shift = curve(0);
    for (double& height : curve.heights) height -= shift;
    sources.push_back({schema.inputs[first], schema.inputs.size() + c, shift});
    sources.back().variable.curve = std::move(curve);
  }
  if (sources.size() > 1 && !is_read(shape, first)) sources.erase(sources.begin());
  for (size_t input = first + 1; input < end; ++input)
    sources.push_back({schema.inputs[input], input});
  // An input with no spread is always zero.
  const auto read = [&](const Source& source) {
    return source.variable.spread != 0 && is_read(shape, source.signal);
  };
  return std::ranges::any_of(sources, read) ? sources : std::vector<Source>{};
}

}  // namespace

Model assemble_model(const Schema& schema, const CurvedNetwork& network) {
  std::vector<Source> sources;
  for (size_t first = 0, end = 0; first < schema.inputs.size(); first = end) {
    while (end < schema.inputs.size() && schema.inputs[end].name == schema.inputs[first].name)
      ++end;
    std::ranges::move(column_sources(schema, network, first, end), std::back_inserter(sources));
  }
  // A constant model keeps one input column, since prediction counts the rows by it.
  for (size_t input = 0; sources.empty() || (input > 0 && input < schema.inputs.size() &&
                                             schema.inputs[input].name == schema.inputs[0].name);
       ++input)
    sources.push_back({schema.inputs[input], input});

  Model model{schema, {}};
  model.schema.inputs.clear();
  for (const Source& source : sources) model.schema.inputs.push_back(source.variable);
  if (schema.offered_columns.empty() && model.schema.input_columns() != schema.input_columns())
    model.schema.offered_columns = schema.input_columns();
  const auto& [shape, old] = network.network;
  const PlacedLayer& layer = shape.layers()[0];
  std::vector<double>& weights = model.network.weights;
  std::vector<std::uint8_t> mask;
  const auto take = [&](size_t place) {
    weights.push_back(network.network.weights[place]);
    mask.push_back(network.network.shape.has_weight(place) ? 1 : 0);
  };
  for (size_t unit = 0; unit < layer.units; ++unit) {
    const size_t bias = weights.size();
    take(layer.row(unit));
    for (const Source& source : sources) {
      take(layer.row(unit) + 1 + source.signal);
      weights[bias] += weights.back() * source.shift;
    }
  }
  for (size_t place = layer.row(layer.units); place < old.size(); ++place) take(place);
  model.network.shape = {
      sources.size(), {shape.layers().begin(), shape.layers().end()}, std::move(mask)};
  return model;
}

}  // namespace growmlp
