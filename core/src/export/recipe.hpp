#pragma once

#include "growmlp/export.hpp"

namespace growmlp::exporting {

/// x = (cell - origin - residue) * scale, and then if it is tamed (asinh(x) - offset) * gain. The
/// origin is exact in the number type, and the residue is what rounding it lost.
struct Scaling {
  double origin = 0;
  double residue = 0;
  double scale = 0;
  bool tamed = false;
  double offset = 0;
  double gain = 1;
};

/// A column that the model reads, and the inputs that it gives.
struct Source {
  std::string name;
  size_t first_input = 0;
  /// For a number.
  Scaling scaling{};
  /// For a category. A cell's code is the index of its level.
  std::vector<std::string> levels{};
  /// What each of its indicators is when it holds and when it does not: its levels' in order, and
  /// last that of a missing value, if it marks one.
  std::vector<double> on{};
  std::vector<double> off{};
  bool marks_missing = false;

  size_t level_inputs() const { return on.size() - (marks_missing ? 1 : 0); }
};

/// A model as the steps that every export takes.
struct Recipe {
  Recipe(const Model& model, NumberType number_type);

  const Schema& schema;
  const Network& network;
  double sharpness;
  NumberType type;
  std::vector<Source> sources;

  bool classifies() const { return schema.task == Task::classify; }
  bool narrow() const { return type == NumberType::float32; }
  /// Predictions, or probabilities.
  size_t results() const { return classifies() ? schema.classes.size() : schema.targets.size(); }
};

/// Takes the steps in the recipe's number type. A cell is a number or a code, and NaN if missing.
std::vector<double> follow(const Recipe& recipe, std::span<const double> cells);

std::string to_onnx(const Recipe& recipe);
/// Every name that it declares starts with `prefix`.
std::string to_c_header(const Recipe& recipe, const std::string& prefix);

}  // namespace growmlp::exporting
