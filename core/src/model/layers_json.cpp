#include "model/layers_json.hpp"

#include <algorithm>

#include "engine/activation.hpp"

namespace growmlp {
namespace {

/// A file may always ask for this many weights, 36 MB with their mask, and for this many more for
/// each number that it holds.
constexpr size_t kFreeWeights = 4'000'000;
constexpr size_t kWeightsPerNumber = 32;

Json layer_to_json(const Network& network, const PlacedLayer& layer) {
  Json units = Json::array();
  Json reads = Json::array();
  bool pruned = false;
  for (size_t unit = 0; unit < layer.units; ++unit) {
    Json& weights = units.emplace_back(Json::array({network.weights[layer.row(unit)]}));
    Json& signals = reads.emplace_back(Json::array());
    for (size_t k = 0; k < layer.fan_in(unit); ++k) {
      const size_t position = layer.row(unit) + 1 + k;
      if (network.shape.has_weight(position)) {
        weights.push_back(network.weights[position]);
        if (!network.shape.mask().empty()) signals.push_back(k);
      } else {
        if (network.weights[position] != 0) throw InputError("a pruned weight is not zero");
        pruned = true;
      }
    }
  }
  Json json{{"activation", activation_name(layer.activation)},
            {"cascade", layer.cascade},
            {"shortcuts", layer.shortcuts},
            {"units", std::move(units)}};
  if (pruned) json["reads"] = std::move(reads);
  return json;
}

Layer read_layer(const Field& layer) {
  const auto* name = std::ranges::find(kActivationNames, layer["activation"].text());
  layer["activation"].require(name != kActivationNames.end(), "a known activation");
  return {layer["units"].items().size(), static_cast<Activation>(name - kActivationNames.begin()),
          layer["cascade"].flag(), layer["shortcuts"].flag()};
}

/// The weights and biases that a file holds, and where each goes in the weight vector.
struct StoredWeights {
  std::vector<double> values;
  std::vector<size_t> positions;
  bool pruned = false;

  void add(const Field& field, const PlacedLayer& layer) {
    const std::vector<Field> units = field["units"].items();
    std::vector<Field> reads;
    if (field.has("reads")) {
      reads = field["reads"].items();
      field["reads"].require(reads.size() == layer.units, "one list for each unit");
      pruned = true;
    }
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const size_t fan_in = layer.fan_in(unit);
      const std::vector<Field> signals = reads.empty() ? std::vector<Field>() : reads[unit].items();
      const std::vector<double> weights =
          read_unit(units[unit], reads.empty() ? fan_in : signals.size());
      values.insert(values.end(), weights.begin(), weights.end());
      positions.push_back(layer.row(unit));
      for (size_t k = 0; k + 1 < weights.size(); ++k) {
        const size_t signal = reads.empty() ? k : signals[k].count();
        const size_t position = layer.row(unit) + 1 + signal;
        if (signal >= fan_in || position <= positions.back())
          signals[k].require(false, fmt::format("above the one before it, and below {}", fan_in));
        positions.push_back(position);
      }
    }
  }
};

}  // namespace

Json layers_to_json(const Network& network) {
  Json layers = Json::array();
  for (const PlacedLayer& layer : network.shape.layers())
    layers.push_back(layer_to_json(network, layer));
  return layers;
}

std::vector<double> read_unit(const Field& field, size_t weights) {
  std::vector<double> unit = field.numbers();
  field.require(unit.size() == 1 + weights, fmt::format("a bias and {} weights", weights));
  return unit;
}

Network LayersReader::read(const Field& list, size_t inputs, size_t outputs) {
  const std::vector<Field> fields = list.items();
  list.require(!fields.empty(), "a list of at least the output layer");
  std::vector<Layer> layers(fields.size());
  std::ranges::transform(fields, layers.begin(), read_layer);
  const Layer& output = layers.back();
  fields.back().require(
      output.units == outputs && !output.cascade && output.activation != Activation::radial,
      fmt::format("an output layer of {} plain unit(s)", outputs));

  const Architecture dense(inputs, layers);
  StoredWeights stored;
  for (size_t index = 0; index < layers.size(); ++index)
    stored.add(fields[index], dense.layers()[index]);
  stored_ += stored.values.size();
  allocated_ += dense.weight_count();
  list.require(allocated_ <= kFreeWeights + kWeightsPerNumber * stored_,
               "smaller, or have fewer of its weights pruned");

  std::vector<std::uint8_t> mask;
  if (stored.pruned) {
    mask.resize(dense.weight_count());
    for (const size_t position : stored.positions) mask[position] = 1;
  }
  Network network(Architecture(inputs, layers, std::move(mask)));
  for (size_t i = 0; i < stored.values.size(); ++i)
    network.weights[stored.positions[i]] = stored.values[i];
  return network;
}

}  // namespace growmlp
