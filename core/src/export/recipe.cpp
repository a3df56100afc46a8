#include "export/recipe.hpp"

#include "engine/row_loss.hpp"

namespace growmlp::exporting {
namespace {

Scaling scaling_of(const Variable& input, NumberType type) {
  const double centre = input.taming ? input.taming->centre : input.offset;
  const double origin = type == NumberType::float32 ? static_cast<float>(centre) : centre;
  const double gain = input.spread == 0 ? 0 : 1 / input.spread;
  if (!input.taming) return {origin, centre - origin, gain};
  return {origin, centre - origin, 1 / input.taming->width, true, input.offset, gain};
}

template <class Real>
void add_inputs(const Source& source, Real cell, std::vector<Real>& signals) {
  const bool missing = std::isnan(cell);
  if (source.levels.empty()) {
    const Scaling& by = source.scaling;
    Real value = (cell - Real(by.origin) - Real(by.residue)) * Real(by.scale);
    if (by.tamed) value = (std::asinh(value) - Real(by.offset)) * Real(by.gain);
    signals.push_back(missing ? 0 : value);
  }
  for (size_t k = 0; k < source.on.size(); ++k) {
    const bool holds = k == source.level_inputs() ? missing : cell == static_cast<Real>(k);
    signals.push_back(
        missing && !source.marks_missing ? 0 : Real(holds ? source.on[k] : source.off[k]));
  }
}

template <class Real>
std::vector<double> follow_in(const Recipe& recipe, std::span<const double> cells) {
  std::vector<Real> signals;
  for (size_t c = 0; c < cells.size(); ++c) add_inputs(recipe.sources[c], Real(cells[c]), signals);
  const Architecture& shape = recipe.network.shape;
  for (const PlacedLayer& layer : shape.layers()) {
    const bool radial = layer.activation == Activation::radial;
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const double* weights = &recipe.network.weights[layer.row(unit)];
      Real sum = radial ? 0 : Real(weights[0]);
      for (size_t k = 0; k < layer.fan_in(unit); ++k) {
        const Real signal = signals[layer.first_read + k];
        const auto weight = Real(weights[1 + k]);
        sum += radial ? (signal - weight) * (signal - weight) : signal * weight;
      }
      signals.push_back(
          activate(layer.activation, radial ? Real(-std::exp(weights[0])) * sum : sum));
    }
  }
  std::vector<double> results;
  for (size_t c = 0; c < shape.output().units; ++c) {
    const Real output = signals[shape.output().first_signal + c];
    results.push_back(recipe.classifies() ? output * Real(recipe.sharpness)
                                          : output * Real(recipe.schema.targets[c].spread) +
                                                Real(recipe.schema.targets[c].offset));
  }
  if (!recipe.classifies()) return results;
  if (results.size() == 1) results.insert(results.begin(), 0);
  to_probabilities(results);
  for (double& probability : results) probability = Real(probability);
  return results;
}

}  // namespace

Recipe::Recipe(const Model& model, NumberType number_type)
    : schema(model.schema), network(model.network), sharpness(model.sharpness), type(number_type) {
  for (size_t index = 0; index < schema.inputs.size(); ++index) {
    const Variable& input = schema.inputs[index];
    if (sources.empty() || sources.back().name != input.name)
      sources.push_back({input.name, index});
    Source& source = sources.back();
    if (input.kind == Variable::Kind::number) {
      source.scaling = scaling_of(input, type);
      continue;
    }
    source.on.push_back(input.scaled(1));
    source.off.push_back(input.scaled(0));
    source.marks_missing = input.kind == Variable::Kind::missing;
    if (!source.marks_missing) source.levels.push_back(input.level);
  }
  for (Source& source : sources) {
    if (const auto& other = schema.inputs[source.first_input].other_level)
      source.levels.push_back(*other);
  }
}

std::vector<double> follow(const Recipe& recipe, std::span<const double> cells) {
  return recipe.narrow() ? follow_in<float>(recipe, cells) : follow_in<double>(recipe, cells);
}

}  // namespace growmlp::exporting
