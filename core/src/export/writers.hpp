// The translations of a model's steps into each format of floating-point numbers.
#pragma once

#include "export/program.hpp"

namespace growmlp::exporting {

/// What such an export computes for one row, with its rounding.
std::vector<double> simulate(const Program& program, const Row& cells);

struct OnnxFile {
  std::string contents;
  /// What the layers' weights and biases take in memory, with the indices of sparse layers.
  size_t layer_bytes = 0;
};
OnnxFile to_onnx(const Program& program, OnnxForm form);

/// Every name that it declares starts with `prefix`.
std::string to_c_header(const Program& program, const std::string& prefix);
Footprint float_footprint(const Program& program);

}  // namespace growmlp::exporting
