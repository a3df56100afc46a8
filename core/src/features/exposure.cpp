#include "features/exposure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "growmlp/error.hpp"
#include "table/cells.hpp"

namespace growmlp {
namespace {

Network with_idle_input(const Network& old) {
  const Architecture& shape = old.shape;
  std::vector<std::uint8_t> mask;
  Network network;
  for (const PlacedLayer& layer : shape.layers()) {
    for (size_t i = 0; i < layer.units * layer.width; ++i) {
      network.weights.push_back(old.weights[layer.offset + i]);
      mask.push_back(shape.has_weight(layer.offset + i) ? 1 : 0);
      if (layer.first_read > 0 || i % layer.width != shape.inputs()) continue;
      network.weights.push_back(0);
      mask.push_back(0);
    }
  }
  network.shape = {
      shape.inputs() + 1, {shape.layers().begin(), shape.layers().end()}, std::move(mask)};
  return network;
}

}  // namespace

Variable measure_exposure(const Table& table, const std::string& name) {
  const size_t column = table.find(name);
  std::vector<double> values(table.rows());
  table.cells().read_numbers(column, 0, values);
  double mean = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!(values[row] > 0)) {
      throw InputError(table.place(column, row) +
                       ": a row that is trained on needs an exposure above zero.");
    }
    mean += values[row] / static_cast<double>(values.size());
  }
  const auto [least, most] = std::ranges::minmax(values);
  return {.name = table.name(column), .offset = mean, .spread = mean, .range = {{least, most}}};
}

void read_exposures(const Variable& exposure, const Table& table, size_t first,
                    std::span<double> factors) {
  const size_t column = table.find(exposure.name);
  table.cells().read_numbers(column, first, factors);
  for (size_t i = 0; i < factors.size(); ++i) {
    if (factors[i] < 0)
      throw InputError(table.place(column, first + i) + ": an exposure cannot be negative.");
    factors[i] = std::isnan(factors[i]) ? 1 : factors[i] / exposure.spread;
  }
}

std::vector<double> exposure_factors(const Schema& schema, const Table& table) {
  std::vector<double> factors(table.rows(), 1);
  if (schema.exposure) read_exposures(*schema.exposure, table, 0, factors);
  return factors;
}

Model with_exposure_input(Model model) {
  Schema& schema = model.schema;
  if (!schema.exposure || schema.inputs.back().name == schema.exposure->name) return model;
  schema.inputs.push_back(*schema.exposure);
  if (!schema.offered_columns.empty()) schema.offered_columns.push_back(schema.exposure->name);
  model.network = with_idle_input(model.network);
  for (CurvePoint& point : model.curve) {
    if (!point.kept) continue;
    point.kept->inputs.push_back(*schema.exposure);
    point.kept->network = with_idle_input(point.kept->network);
  }
  return model;
}

}  // namespace growmlp
