// The steps that ONNX has no operator for, built from Gather.
#pragma once

#include "export/onnx_graph.hpp"
#include "model/steps.hpp"

namespace growmlp::exporting {

/// `scaled` has a column for each step. The result has one for each curve of each step in turn.
OnnxGraph::Tensor onnx_curves(OnnxGraph& graph, const OnnxGraph::Tensor& scaled,
                              const std::vector<const CurveStep*>& steps);

/// A sparse matrix product. ONNX has only dense ones, so units of like fan-in form a group, which
/// gathers the signals that each unit reads and pads the shorter units with weights of zero.
class OnnxSparseProduct {
 public:
  explicit OnnxSparseProduct(SparseWeights weights);

  /// Of the constants that `write` stores.
  size_t bytes(size_t real_bytes) const;
  /// Takes rows x signals read, and gives rows x units.
  OnnxGraph::Tensor write(OnnxGraph& graph, const OnnxGraph::Tensor& signals) const;

 private:
  struct Group {
    size_t fan_in = 0;
    std::vector<size_t> units{};
  };

  SparseWeights weights_;
  std::vector<Group> groups_;
};

}  // namespace growmlp::exporting
