// Piecewise-linear curves, which ONNX has no operator for.
#pragma once

#include "export/onnx_graph.hpp"
#include "model/steps.hpp"

namespace growmlp::exporting {

/// `scaled` has a column for each step. The result has one for each curve of each step in turn.
Tensor onnx_curves(OnnxGraph& graph, const Tensor& scaled,
                   const std::vector<const CurveStep*>& steps);

}  // namespace growmlp::exporting
