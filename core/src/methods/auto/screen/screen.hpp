#pragma once

#include "methods/auto/context.hpp"
#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

/// The columns that the networks read.
struct Encodings {
  std::shared_ptr<const Schema> plain;
  /// With heavy tails pulled in.
  std::shared_ptr<const Schema> asinh;
  /// How many of the plan's folds may judge. One whose held-out rows chose the columns may not.
  size_t folds = 0;
  /// False if the columns were chosen, and are then no use on rows that had no part in the choice.
  bool informative = true;
};

/// Drops doubtful columns that do not help. Under --max-inputs, keeps the columns that a small
/// network misses most.
Encodings screen(const Context& context, Plan plan, const Deadline& deadline);

}  // namespace growmlp::automatic
