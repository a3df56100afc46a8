#pragma once

#include <algorithm>

#include "growth/forward_selection.hpp"
#include "methods/auto/context.hpp"
#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

/// A flag for each input of a schema.
using InputFlags = std::vector<bool>;

inline size_t size_of(const InputFlags& flags) { return std::ranges::count(flags, true); }

/// The inputs that one rule keeps: as each fold's training rows choose, and as all the rows do.
struct ColumnSet {
  std::vector<InputFlags> by_fold{};
  InputFlags whole{};

  /// Those that any of them keeps.
  InputFlags united() const;
  /// The same choices, for a schema of only these inputs.
  ColumnSet within(const InputFlags& inputs) const;
  bool operator==(const ColumnSet&) const = default;
};

ColumnSet every_input(const Plan& plan);
Schema with_inputs(Schema schema, const InputFlags& inputs);

/// For a table that is too wide to hold: the inputs with the greatest criteria by themselves.
ColumnSet most_promising(const Context& context, const Plan& plan);

/// What forward selection by the criterion finds, and how much boosted trees gain from each input.
/// Each is for every fold, and last for all the rows.
struct Scouting {
  std::vector<std::vector<ChosenInput>> chosen;
  std::vector<std::vector<double>> gains{};
  /// The share of the held-out loss that the trees explain.
  double explained = 0;
};

/// The rows' parts are those of the split. Their targets need not be the schema's.
Scouting scout(const Context& context, const RowSource& rows, const Schema& schema,
               std::span<const std::uint32_t> folds, const Deadline& deadline);

/// What forward selection found, and the columns with this share of the trees' gain.
ColumnSet set_at(const Context& context, const Schema& schema, const Scouting& scouting,
                 double share);

}  // namespace growmlp::automatic
