// The choice among the candidates, and their curve of size against error.
#pragma once

#include "methods/auto/teacher/teacher.hpp"

namespace growmlp::automatic {

struct Selection {
  Candidate chosen;
  std::vector<CurvePoint> curve;
  StopReason stop_reason;
};

/// Chooses among the candidates that the user's limits admit, and warns of a disappointing result.
Selection select(const Context& context, std::vector<Candidate> candidates, const RaceResult& raced,
                 const Teacher& teacher);

/// How much loss is accepted for a smaller network.
struct Exchange {
  /// For any saving at all.
  double tolerance = 0;
  /// For each halving of the parameters, once `allowance` is added to them.
  double per_halving = 0;
  double allowance = 0;

  double cost(const Candidate& candidate) const {
    return candidate.loss() +
           per_halving * std::log2(allowance + static_cast<double>(candidate.parameters()));
  }
};

/// The smallest whose error is at most `max_error`, if there is one. Otherwise a baseline that
/// suffices, or else the eligible one that the exchange favours.
const Candidate& choose(std::span<const Candidate> candidates, const Exchange& exchange,
                        std::optional<double> max_error);

/// The best candidate of each size, with its network if it is smaller than the chosen one.
std::vector<CurvePoint> curve_of(std::span<const Candidate> candidates, const Candidate& chosen);

}  // namespace growmlp::automatic
