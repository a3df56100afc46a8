#pragma once

#include "methods/auto/context.hpp"
#include "methods/auto/plan/plan.hpp"
#include "validation/held_out.hpp"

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
  /// The held-out rows helped to choose the columns. A network erred by this factor more when each
  /// fold chose its own.
  double optimism = 1;
};

struct Screened {
  /// With its levels' numbers, and with all the columns that were judged.
  Plan plan;
  Encodings encodings;
};

/// The same columns, with heavy tails pulled in.
std::shared_ptr<const Schema> with_asinh(const Plan& plan, const Schema& schema);

/// Learns the numbers of levels, and keeps as many columns as suit the held-out rows.
Screened screen(const Context& context, Plan plan, const Deadline& deadline);

/// The screen's small networks can miss a weak input of a precise law. This gives encodings with
/// the columns that were left out and yet explain a race's held-out residuals, if there are any.
std::optional<Encodings> with_missed_columns(const Context& context, const Screened& screened,
                                             const Split& split, const Evaluation& raced,
                                             const Deadline& deadline);

}  // namespace growmlp::automatic
