// The paper's criterion as a screen of inputs. Each input stands for two signals: itself, and its
// distance from its mean, which shows a law that bends.
#pragma once

#include "growmlp/rows.hpp"

namespace growmlp {

/// For each fold, the criterion of each input by itself. It holds no rows in memory.
std::vector<std::vector<double>> lone_criteria(const RowSource& rows, std::span<const Fold> folds);

struct ChosenInput {
  size_t input = 0;
  /// The share that it explains of what the inputs before it left.
  double share = 0;
};

/// For each fold, adds the signal that raises the criterion most, for as long as the best of so
/// many idle ones would hardly raise it as much. The folds are those of `centred_fold`.
std::vector<std::vector<ChosenInput>> select_forward(const RowSource& rows,
                                                     std::span<const Fold> folds,
                                                     size_t most_steps);

}  // namespace growmlp
