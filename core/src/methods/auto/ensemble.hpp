#pragma once

#include "features/log_target.hpp"
#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

/// Networks that were made in one way, and how they did out of fold.
struct Contestant {
  /// Null for the paper's growth.
  const Recipe* recipe = nullptr;
  /// The encoding that its networks read.
  const Schema* schema = nullptr;
  /// One for each fold so far, and then any that were trained on all rows.
  std::vector<CurvedNetwork> networks{};
  /// For the held-out rows of those folds.
  std::vector<double> outputs{};
  Evaluation held_out{};
  /// Its weight in a blend.
  double share = 0;
  /// Null unless its networks learned the target's logarithm.
  const LogTarget* log_target = nullptr;
};

/// The outputs of networks on some rows, which it encodes once for each schema.
class Predictor {
 public:
  Predictor(const Session& session, std::vector<Part> parts)
      : session_(session), parts_(std::move(parts)) {}

  std::span<const Part> parts() const { return parts_; }
  /// The rows' weights, which add up to 1. They must have been encoded.
  std::vector<double> weights() const;
  Engine& engine(const Schema& schema);
  std::vector<double> outputs(const Schema& schema, const CurvedNetwork& network);
  /// The blend's: scaled targets, or calibrated logits.
  std::vector<double> outputs(std::span<const Contestant> blend);

 private:
  const Session& session_;
  std::vector<Part> parts_;
  std::map<const Schema*, Loaded> loaded_;
};

/// Sets the contestants' shares by greedy selection with replacement (Caruana and others, 2004),
/// and returns how that blend does out of fold. The shares include its inverse temperature.
Evaluation blend(std::span<Contestant> contestants, const HeldOutRows& held_out, size_t picks);

}  // namespace growmlp::automatic
