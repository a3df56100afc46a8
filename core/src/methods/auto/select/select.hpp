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

/// The smallest whose error is at most `max_error`, if there is one. Otherwise a baseline that
/// suffices, or else the smallest eligible one within `tolerance` of the least loss.
const Candidate& choose(std::span<const Candidate> candidates, double tolerance,
                        std::optional<double> max_error);

/// The best candidate of each size, with its network if it is smaller than the chosen one.
std::vector<CurvePoint> curve_of(std::span<const Candidate> candidates, const Candidate& chosen);

}  // namespace growmlp::automatic
