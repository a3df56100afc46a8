#pragma once

#include <map>

#include "methods/auto/candidate.hpp"
#include "methods/auto/context.hpp"
#include "validation/split.hpp"

namespace growmlp::automatic {

/// Rows, and the engine that holds them.
struct Loaded {
  std::unique_ptr<RowSource> rows;
  std::unique_ptr<Engine> engine;
};

/// The outputs of networks on some rows, which it encodes once for each schema.
class Predictor {
 public:
  Predictor(const Context& context, std::vector<Part> parts)
      : context_(context), parts_(std::move(parts)) {}

  std::span<const Part> parts() const { return parts_; }
  /// The rows' weights, which add up to 1. They must have been encoded.
  std::vector<double> weights() const;
  const RowSource& rows(const Schema& schema);
  Engine& engine(const Schema& schema);
  std::vector<double> outputs(const Schema& schema, const CurvedNetwork& network);
  /// Of one of a candidate's networks: scaled targets, or logits.
  std::vector<double> outputs(const Candidate& candidate, const CurvedNetwork& network);
  std::vector<double> outputs(const Schema& schema, const Forest& forest);
  /// Of candidates that are blended by their shares: scaled targets, or calibrated logits.
  std::vector<double> outputs(std::span<const Candidate> blend);

 private:
  const Context& context_;
  std::vector<Part> parts_;
  std::map<const Schema*, Loaded> loaded_;
};

}  // namespace growmlp::automatic
