#include "model/steps.hpp"

#include <utility>

#include "features/encoding.hpp"

namespace growmlp {

SparseWeights LayerStep::sparse() const {
  SparseWeights weights{{0}, {}, {}};
  for (size_t index = 0; index < units; ++index) {
    for (size_t k = 0; k < fan_in(index); ++k) {
      if (!network->shape.has_weight(row(index) + 1 + k)) continue;
      weights.reads.push_back(k);
      weights.values.push_back(unit(index)[1 + k]);
    }
    weights.starts.push_back(weights.reads.size());
  }
  return weights;
}

size_t SoftmaxStep::predicted(std::span<const double> outputs) const {
  return class_of(outputs, cut / inverse_temperature);
}

bool DecodeStep::is_bounded() const {
  return std::ranges::any_of(targets,
                             [](const Variable& target) { return target.bounds != Bounds{}; });
}

Bounds DecodeStep::bounds(size_t target, bool float32) const {
  const Bounds& bounds = targets[target].bounds;
  if (!float32) return bounds;
  const auto low = static_cast<float>(bounds.low);
  const auto high = static_cast<float>(bounds.high);
  const float inner_low = low < bounds.low ? std::nextafter(low, INFINITY) : low;
  return {inner_low,
          std::max(inner_low, high > bounds.high ? std::nextafter(high, -INFINITY) : high)};
}

std::vector<LayerStep> layer_steps(const Network& network) {
  std::vector<LayerStep> steps;
  for (const PlacedLayer& layer : network.shape.layers()) steps.push_back({layer, &network});
  return steps;
}

DecodeStep decode_step(const Model& model) {
  const Schema& schema = model.schema;
  const LossEntry loss = loss_of(schema);
  DecodeStep step{model.network.shape.output().first_signal, schema.targets,
                  loss.predicts_logarithm(), schema.exposure ? &*schema.exposure : nullptr,
                  schema.inputs.size() - 1};
  // The network predicts at the average exposure.
  const double average = schema.exposure ? schema.exposure->spread : 1;
  for (Variable& target : step.targets) {
    // spread * exp(output) is exp(log(spread) + output).
    if (loss.link == Link::exponential) target.offset = std::log(std::exchange(target.spread, 1));
    target.offset = step.logarithmic ? target.offset - std::log(average) : target.offset / average;
    if (!step.logarithmic) target.spread /= average;
  }
  return step;
}

std::variant<SoftmaxStep, DecodeStep> output_step(const Model& model) {
  const Schema& schema = model.schema;
  const PlacedLayer& output = model.network.shape.output();
  if (loss_of(schema).link != Link::softmax) return decode_step(model);
  return SoftmaxStep{output.first_signal, output.units, model.inverse_temperature, schema.classes,
                     std::log(model.threshold / (1 - model.threshold))};
}

std::vector<Step> steps_of(const Model& model) {
  std::vector<Step> steps;
  size_t position = 0;
  for (const ColumnEncoding& column : column_encodings(model.schema.inputs)) {
    steps.emplace_back(EncodeStep{column, position++});
    for (const CurveSet& curves : column.curves)
      steps.emplace_back(CurveStep{curves, column.first});
  }
  for (const LayerStep& layer : layer_steps(model.network)) steps.emplace_back(layer);
  std::visit([&](const auto& last) { steps.emplace_back(last); }, output_step(model));
  return steps;
}

}  // namespace growmlp
