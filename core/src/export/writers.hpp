// The translations of a model's steps into each format.
#pragma once

#include "growmlp/export.hpp"
#include "model/steps.hpp"

namespace growmlp::exporting {

/// A model's steps, and the number type to take them in. The model must outlive it.
struct Program {
  Program(const Model& model, NumberType type)
      : schema(model.schema),
        steps(steps_of(model)),
        signals(model.network.shape.signal_count()),
        float32(type == NumberType::float32) {}

  const Schema& schema;
  std::vector<Step> steps;
  size_t signals;
  bool float32;

  size_t real_bytes() const { return float32 ? sizeof(float) : sizeof(double); }
  std::vector<const EncodeStep*> columns() const {
    std::vector<const EncodeStep*> found;
    for (const Step& step : steps) {
      if (const auto* column = std::get_if<EncodeStep>(&step)) found.push_back(column);
    }
    return found;
  }
};

/// What an export computes for one row, with its rounding. A cell is a number or the index of a
/// level, and none is missing.
std::vector<double> simulate(const Program& program, std::span<const double> cells);

struct ExportFile {
  std::string contents;
  /// What the layers' weights and biases take in memory, with the indices of sparse layers.
  size_t layer_bytes = 0;
};

ExportFile to_onnx(const Program& program);
/// Every name that it declares starts with `prefix`.
ExportFile to_c_header(const Program& program, const std::string& prefix);

}  // namespace growmlp::exporting
