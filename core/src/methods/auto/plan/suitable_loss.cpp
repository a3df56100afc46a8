#include "methods/auto/plan/suitable_loss.hpp"

#include <algorithm>
#include <numeric>

#include "features/encoding.hpp"
#include "trees/boosting.hpp"
#include "validation/parts.hpp"
#include "validation/probe.hpp"

namespace growmlp::automatic {
namespace {

/// What one pass shows of a target's values.
struct Shape {
  double rows = 0;
  double zeros = 0;
  double least = HUGE_VAL;
  /// The mean cube of the standardised values.
  double skew = 0;
  /// The greatest common divisor, or -1 if a value is not whole.
  std::int64_t divisor = 0;

  Shape(const Table& table, const Variable& target) {
    const size_t column = table.find(target.name);
    table.cells().for_each(column, [&](size_t /*row*/, Cell cell) {
      const double value = table.cells().column(column).number(cell);
      if (std::isnan(value)) return;
      ++rows;
      zeros += value == 0 ? 1 : 0;
      least = std::min(least, value);
      const double scaled = (value - target.offset) / target.spread;
      skew += scaled * scaled * scaled;
      if (divisor < 0) return;
      const bool whole = value == std::round(value) && std::abs(value) < 1e15;
      divisor = whole ? std::gcd(divisor, static_cast<std::int64_t>(value)) : -1;
    });
    skew /= rows;
  }
};

/// The share of the one target's variance that neither a line nor a few trees explain.
double unexplained_share(const Schema& schema, const Table& table) {
  constexpr size_t kMostInputs = 300;
  // Trees are judged on part 0, so they train on the rows that are dealt into the other.
  constexpr double kTrainedShare = 0.75;
  constexpr Boosting kBoosting{.splits = {.depth = 5, .input_share = 1},
                               .first_rate = 0.3,
                               .rate = 0.3,
                               .most_trees = 60,
                               .patience = 1};
  const Table sample = stretches_of(schema, table);
  const double by_line = LinearProbe(schema, sample).unexplained_share();
  if (schema.inputs.size() > kMostInputs) return by_line;
  const MemoryRows encoded = in_memory(TableRows(schema, sample));
  const Fold fold = centred_fold(encoded, Task::regress);
  const Boosted trees =
      boost(BinnedRows(hold_out(encoded, Task::regress, kTrainedShare, Random(0)), 32, Random(0)),
            std::array{all_parts_but(0)}, tree_loss(Objective::squared_error), fold.offsets,
            kBoosting, 1, Random(0));
  return std::fmin(by_line, trees.loss / trees.first_loss);
}

Loss loss_for(Schema schema, size_t index, const Table& table) {
  // A count of events has a variance of about its mean, or more. One with far less is a measure.
  constexpr double kLeastDispersion = 0.4;
  constexpr double kLeastSkew = 0.15;
  constexpr double kLeastNoise = 0.05;
  // Amounts that the inputs mostly explain follow a law with a floor, which a link would bend.
  constexpr double kNoiseOfAmounts = 0.3;
  constexpr double kManyZeros = 0.3;
  constexpr double kFewestRows = 50;
  const Variable target = schema.targets[index];
  const Shape shape(table, target);
  if (shape.least < 0 || target.spread == 0) return Loss::squared;
  const bool counts = shape.divisor == 1 && shape.least <= 2 && shape.skew > kLeastSkew;
  const bool mostly_zero = shape.zeros >= kManyZeros * shape.rows;
  // Costs in whole pounds are no counts: they jump from zero to large amounts.
  const bool jumps = mostly_zero && target.offset * shape.rows > 20 * (shape.rows - shape.zeros);
  const Loss own = (counts && !jumps) || shape.zeros == 0 ? Loss::poisson : Loss::tweedie;
  if (schema.exposure) return own;
  if ((!counts && !mostly_zero) || shape.rows < kFewestRows) return Loss::squared;
  schema.targets = {target};
  const double noise = unexplained_share(schema, rows_with_targets(schema, table));
  const bool noisy = own == Loss::poisson
                         ? noise > kLeastNoise && noise * target.spread * target.spread >
                                                      kLeastDispersion * target.offset
                         : noise > kNoiseOfAmounts;
  return noisy ? own : Loss::squared;
}

}  // namespace

Loss suitable_loss(const Schema& schema, const Table& table) {
  if (schema.task == Task::classify) return Loss::squared;
  Loss shared = Loss::poisson;
  for (size_t c = 0; c < schema.targets.size() && shared != Loss::squared; ++c) {
    const Loss own = loss_for(schema, c, table);
    if (own != Loss::poisson) shared = own;
  }
  return shared;
}

bool stops_at_zero(const Table& table, const std::string& target) {
  constexpr double kLeastShare = 0.02;
  constexpr double kFewestZeros = 5;
  const Shape shape(table, {target});
  return shape.least == 0 && shape.zeros >= std::max(kFewestZeros, kLeastShare * shape.rows);
}

}  // namespace growmlp::automatic
