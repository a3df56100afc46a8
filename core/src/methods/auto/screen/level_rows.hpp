// The rows that the tables of levels are learned from.
#pragma once

#include "features/level_effects.hpp"
#include "methods/auto/context.hpp"
#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

struct LookedUpColumn {
  Variable variable;
  std::vector<std::uint32_t> codes{};
  /// For each slope that differs from level to level, the factor that each row gives it.
  std::vector<std::vector<float>> factors{};

  size_t levels() const { return variable.table->levels.size(); }
};

/// All of the plan's rows, in order.
struct LevelRows {
  LevelRows(const Context& context, const Plan& plan);

  std::vector<LookedUpColumn> columns;
  bool logistic;
  /// A column for each target, or for each of a few random sums of very many, and what the other
  /// inputs explain of it.
  std::vector<std::vector<float>> targets;
  std::vector<std::vector<double>> offsets;
  std::vector<float> weights;
};

/// Rows are dealt into *shares*, which agree with the plan's folds. Each learns from some others.
struct LevelShares {
  LevelShares(const Context& context, const Plan& plan);

  std::vector<std::uint8_t> of_row;
  /// For each share, the shares that it learns from, as bits.
  std::vector<std::uint32_t> sources;
};

}  // namespace growmlp::automatic
