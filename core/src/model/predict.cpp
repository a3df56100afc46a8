#include <fmt/format.h>

#include <algorithm>

#include "features/encoding.hpp"
#include "features/exposure.hpp"
#include "growmlp/error.hpp"
#include "model/blocks.hpp"
#include "model/sparse_forward.hpp"
#include "model/steps.hpp"

namespace growmlp {
namespace {

std::vector<double> forward(const Schema& schema, const Network& network, size_t layer,
                            const Table& table, const Hardware& hardware) {
  const TableRows rows(schema, conformed(schema, table), TableRows::Targets::zero);
  const bool on_cpu = hardware.device == Device::automatic || hardware.device == Device::cpu;
  if (on_cpu && gains_from_sparsity(network.shape))
    return sparse_forward(rows, network, layer, hardware.thread_count());
  // Prediction reads each row once, so the back end is given no memory to cache rows.
  Hardware streaming = hardware;
  streaming.memory = 1;
  return open_backend(streaming)->load(rows, nullptr)->forward(network, layer);
}

void add_probabilities(std::span<const double> outputs, double inverse_temperature,
                       std::vector<double>& to) {
  const size_t first = to.size();
  if (outputs.size() == 1) to.push_back(0);
  to.insert(to.end(), outputs.begin(), outputs.end());
  const auto row = std::span(to).subspan(first);
  const double top = std::ranges::max(row);
  double total = 0;
  for (double& value : row) total += value = std::exp(inverse_temperature * (value - top));
  for (double& value : row) value /= total;
}

void require_finite(std::span<const double> outputs, size_t width, const Table& table) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (std::isfinite(outputs[i])) continue;
    throw InputError(
        fmt::format("{}: the model's output overflows in this row.", table.place(0, i / width)));
  }
}

Predictions finish(const DecodeStep& step, std::vector<double> outputs, const Table& table) {
  const size_t width = step.targets.size();
  std::vector<double> exposures(table.rows(), 1);
  if (step.exposure != nullptr) {
    read_exposures(*step.exposure, table, 0, exposures);
    for (double& exposure : exposures) exposure *= step.exposure->spread;
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = step(i % width, outputs[i], exposures[i / width]);
  require_finite(outputs, width, table);
  return {std::move(outputs), {}};
}

Predictions finish(const SoftmaxStep& step, std::span<const double> outputs, const Table& table) {
  require_finite(outputs, step.logits, table);
  Predictions predictions;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto logits = outputs.subspan(row * step.logits, step.logits);
    predictions.classes.push_back(step.predicted(logits));
    add_probabilities(logits, step.inverse_temperature, predictions.values);
  }
  return predictions;
}

}  // namespace

void for_each_block(const Model& model, const Table& table,
                    const std::function<void(const Table&)>& visit) {
  constexpr size_t kNumbers = 2'000'000;
  size_t rows = kNumbers / model.network.shape.signal_count() + 100;
  // Each block indexes the levels anew.
  for (const Variable& input : model.schema.inputs)
    rows = std::max(rows, input.table ? 4 * input.table->levels.size() : 0);
  for (size_t first = 0; first < table.rows(); first += rows)
    visit(table.slice(first, std::min(rows, table.rows() - first)));
}

Predictions predict(const Model& model, const Table& table, const Hardware& hardware,
                    const WarningHandler& warn) {
  const Schema& schema = model.schema;
  const Table named = conformed(schema, table, warn);
  if (warn) inspect_inputs(schema, named, warn);
  std::vector<double> outputs =
      forward(schema, model.network, model.network.shape.hidden().size(), named, hardware);
  return std::visit([&](const auto& step) { return finish(step, std::move(outputs), named); },
                    output_step(model));
}

std::vector<double> hidden_states(const Model& model, const Table& table, size_t layer,
                                  const Hardware& hardware) {
  const size_t count = model.network.shape.hidden().size();
  if (layer >= count) throw InputError(fmt::format("The model has {} hidden layer(s).", count));
  return forward(model.schema, model.network, layer, table, hardware);
}

std::vector<double> discriminant_coordinates(const Model& model, const Table& table,
                                             const Hardware& hardware) {
  if (model.axes.empty()) {
    throw InputError("The model has no discriminant axes: they need classes that it can separate.");
  }
  const Architecture& shape = model.network.shape;
  std::vector<Layer> layers(shape.hidden().begin(), shape.hidden().end());
  layers.push_back({model.axes.size(), Activation::linear, false, shape.output().shortcuts});
  Network network = model.network;
  network.weights.resize(shape.output().offset);
  for (const auto& axis : model.axes)
    network.weights.insert(network.weights.end(), axis.begin(), axis.end());
  std::vector<std::uint8_t> mask = shape.mask();
  if (!mask.empty()) {
    mask.resize(shape.output().offset);
    mask.resize(network.weights.size(), 1);
  }
  network.shape = Architecture(shape.inputs(), layers, std::move(mask));
  return forward(model.schema, network, shape.hidden().size(), table, hardware);
}

}  // namespace growmlp
