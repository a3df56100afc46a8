#include <fmt/core.h>

#include <algorithm>

#include "data/encoding.hpp"
#include "data/text.hpp"
#include "growmlp/error.hpp"

namespace growmlp {
namespace {

std::vector<double> forward(const Schema& schema, const Network& network, size_t layer,
                            const Table& table, const Hardware& hardware) {
  const MemoryRows rows = encode_inputs(schema, table);
  return open_backend(hardware)->load(rows, nullptr)->forward(network, layer);
}

void add_probabilities(std::span<const double> outputs, double sharpness, std::vector<double>& to) {
  const size_t first = to.size();
  if (outputs.size() == 1) to.push_back(0);
  to.insert(to.end(), outputs.begin(), outputs.end());
  const auto row = std::span(to).subspan(first);
  const double top = std::ranges::max(row);
  double total = 0;
  for (double& value : row) total += value = std::exp(sharpness * (value - top));
  for (double& value : row) value /= total;
}

double misclassified_share(const Model& model, const Table& table, const Predictions& predictions,
                           const WarningHandler& warn) {
  const std::vector<size_t> truth = read_classes(model.schema, table);
  size_t wrong = 0;
  for (size_t row = 0; row < truth.size(); ++row) {
    wrong += static_cast<size_t>(truth[row] != predictions.classes[row]);
  }
  if (const auto unknown = std::ranges::count(truth, kUnknownClass); unknown > 0 && warn) {
    const size_t row = std::ranges::find(truth, kUnknownClass) - truth.begin();
    const size_t column = table.find(model.schema.targets[0].name);
    warn(fmt::format("{}: the model has no class {}. {} such row(s) count as errors.",
                     table.place(column, row), quote(table.text(column, row)), unknown));
  }
  return static_cast<double>(wrong) / static_cast<double>(truth.size());
}

double root_mean_square(const Model& model, const Table& table, const Predictions& predictions) {
  const std::vector<Variable>& targets = model.schema.targets;
  double length = 0;
  for (size_t c = 0; c < targets.size(); ++c) {
    const size_t column = table.find(targets[c].name);
    for (size_t row = 0; row < table.rows(); ++row) {
      const double error = predictions.values[row * targets.size() + c] - table.number(column, row);
      length = std::hypot(length, error);
    }
  }
  return length / std::sqrt(static_cast<double>(predictions.values.size()));
}

}  // namespace

Predictions predict(const Model& model, const Table& table, const Hardware& hardware) {
  const Schema& schema = model.schema;
  std::vector<double> outputs =
      forward(schema, model.network, model.network.shape.hidden().size(), table, hardware);
  const size_t width = schema.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (schema.task == Task::regress) {
      const Variable& target = schema.targets[i % width];
      outputs[i] = target.offset + target.spread * outputs[i];
    }
    if (std::isfinite(outputs[i])) continue;
    throw InputError(fmt::format("{}, data row {}: the model's output overflows.", table.source(),
                                 i / width + 1));
  }
  if (schema.task == Task::regress) return {std::move(outputs), {}};
  Predictions predictions;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto own = std::span<const double>(outputs).subspan(row * width, width);
    predictions.classes.push_back(class_of(own, 0));
    add_probabilities(own, model.sharpness, predictions.values);
  }
  return predictions;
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
  network.shape = Architecture(shape.inputs(), layers);
  network.weights.resize(shape.output().offset);
  for (const auto& axis : model.axes)
    network.weights.insert(network.weights.end(), axis.begin(), axis.end());
  return forward(model.schema, network, shape.hidden().size(), table, hardware);
}

Score score(const Model& model, const Table& table, const Hardware& hardware,
            const WarningHandler& warn) {
  if (table.rows() == 0) throw InputError(table.source() + ": there are no rows to score.");
  const Predictions predictions = predict(model, table, hardware);
  return {table.rows(), model.schema.task == Task::classify
                            ? misclassified_share(model, table, predictions, warn)
                            : root_mean_square(model, table, predictions)};
}

}  // namespace growmlp
