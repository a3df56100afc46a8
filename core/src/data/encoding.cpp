#include "data/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "data/text.hpp"
#include "growmlp/error.hpp"

namespace growmlp {
namespace {

/// Scales a table's columns, row by row.
class Scaler {
 public:
  Scaler(const std::vector<Variable>& variables, const Table& table)
      : variables_(variables), table_(table), values_(variables.size()) {
    for (const Variable& variable : variables) columns_.push_back(table.find(variable.name));
  }

  std::span<const double> operator()(size_t row) {
    for (size_t i = 0; i < values_.size(); ++i) {
      values_[i] = variables_[i].scaled(table_.number(columns_[i], row));
      // Leaves room for a network's sums and squares.
      constexpr double kFarthest = 1e100;
      if (std::abs(values_[i]) < kFarthest) continue;
      throw InputError(fmt::format("{}: {} is too far outside the training range to compute with.",
                                   table_.place(columns_[i], row), table_.text(columns_[i], row)));
    }
    return values_;
  }

 private:
  const std::vector<Variable>& variables_;
  const Table& table_;
  std::vector<size_t> columns_;
  std::vector<double> values_;
};

}  // namespace

std::vector<size_t> read_classes(const Schema& schema, const Table& table) {
  std::map<std::string, size_t> by_text;
  std::map<double, size_t> by_value;
  for (size_t index = 0; index < schema.classes.size(); ++index) {
    by_text[schema.classes[index]] = index;
    if (const auto value = parse_number(schema.classes[index])) {
      if (!by_value.emplace(*value, index).second) by_value[*value] = kUnknownClass;
    }
  }
  const size_t column = table.find(schema.targets[0].name);
  std::vector<size_t> classes(table.rows(), kUnknownClass);
  for (size_t row = 0; row < classes.size(); ++row) {
    const std::string label = table.text(column, row);
    if (label.empty()) throw InputError(table.place(column, row) + ": the label is empty.");
    if (const auto found = by_text.find(label); found != by_text.end()) {
      classes[row] = found->second;
    } else if (const auto value = parse_number(label); value && by_value.contains(*value)) {
      classes[row] = by_value[*value];
    }
  }
  return classes;
}

MemoryRows encode_inputs(const Schema& schema, const Table& table) {
  MemoryRows rows(schema.inputs.size(), schema.outputs());
  Scaler inputs(schema.inputs, table);
  const std::vector<double> targets(schema.outputs());
  for (size_t row = 0; row < table.rows(); ++row) rows.add(inputs(row), targets);
  return rows;
}

MemoryRows encode(const Schema& schema, const Table& table) {
  MemoryRows rows(schema.inputs.size(), schema.outputs());
  Scaler inputs(schema.inputs, table);
  if (schema.task == Task::regress) {
    Scaler targets(schema.targets, table);
    for (size_t row = 0; row < table.rows(); ++row) rows.add(inputs(row), targets(row));
    return rows;
  }
  const std::vector<size_t> classes = read_classes(schema, table);
  std::vector<double> indicators(schema.classes.size());
  for (size_t row = 0; row < table.rows(); ++row) {
    if (classes[row] == kUnknownClass) {
      const size_t column = table.find(schema.targets[0].name);
      throw InputError(fmt::format("{}: the model has no class {}.", table.place(column, row),
                                   quote(table.text(column, row))));
    }
    indicators[classes[row]] = 1;
    rows.add(inputs(row), std::span(indicators).last(schema.outputs()));
    indicators[classes[row]] = 0;
  }
  return rows;
}

size_t class_of(std::span<const double> values, double threshold) {
  if (values.size() == 1) return values[0] > threshold ? 1 : 0;
  return std::ranges::max_element(values) - values.begin();
}

}  // namespace growmlp
