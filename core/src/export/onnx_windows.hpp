#pragma once

#include "export/onnx_graph.hpp"
#include "growmlp/model.hpp"

namespace growmlp::exporting {

/// Declares the input `windows`, of rows x channels x samples. Returns rows x the features that the
/// schema's inputs read.
Tensor window_features(OnnxGraph& graph, const Schema& schema);

}  // namespace growmlp::exporting
