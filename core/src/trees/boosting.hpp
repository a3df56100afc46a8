#pragma once

#include <functional>

#include "engine/losses.hpp"
#include "trees/forest.hpp"
#include "trees/splits.hpp"

namespace growmlp {

struct Boosting {
  SplitRules splits{};
  /// The rate rises to the second over so many trees. A noisy table, which needs few, thus gets
  /// small steps.
  double first_rate = 0.04;
  double rate = 0.15;
  size_t rising_trees = 150;
  /// Each tree sees this share of the training rows, within these bounds.
  double row_share = 0.7;
  size_t most_rows = 12'000;
  size_t most_trees = 1000;
  /// The held-out loss is read after every so many trees, and boosting ends after so many readings
  /// with no gain.
  size_t trees_per_round = 10;
  size_t patience = 4;
};

/// Writes a row's slope and its curvature by each output. With nowhere to write, returns its loss.
using TreeLoss =
    std::function<double(std::span<const float> outputs, std::span<const float> targets,
                         float* slopes, float* curvatures)>;
TreeLoss tree_loss(Objective objective);

struct Boosted {
  /// One for each fold.
  std::vector<Forest> forests{};
  /// Folds x inputs: how far the splits on each input lowered the training loss.
  std::vector<std::vector<double>> gains{};
  /// The mean on the held-out rows, before any tree and with those that were kept.
  double first_loss = 0;
  double loss = 0;
};

/// Boosts a forest on each fold's training parts, side by side. Fold f holds out part f, and all
/// keep the number of trees that suits those rows together. A fold that trains on its own part has
/// no say. After each round, `gives_up` is told the least loss so far and the round's gain.
Boosted boost(const BinnedRows& rows, std::span<const std::uint32_t> folds, const TreeLoss& loss,
              const std::vector<double>& start, const Boosting& boosting, size_t threads,
              const Random& random,
              const std::function<bool(double loss, double gain)>& gives_up = {});

/// The forest's splits, with leaves that are boosted again on these parts. That takes in more rows
/// for a fraction of the cost of a new forest.
Forest with_new_leaves(const Forest& forest, const BinnedRows& rows, std::uint32_t training_parts,
                       const TreeLoss& loss, const Boosting& boosting, const Random& random);

}  // namespace growmlp
