// The parts of the Engine contract that touch no rows, and so are the same on every back end.
#pragma once

#include <limits>

#include "growmlp/backend.hpp"

namespace growmlp {

/// A candidate adds nothing if the part of it that the layer cannot reproduce is below this share
/// of its mean square: a millionfold margin over the rounding error of the subtraction.
inline constexpr double kRepeatedUnit = 1e-10;
inline constexpr double kNoGain = -std::numeric_limits<double>::infinity();

/// Each throws std::invalid_argument if the arguments do not fit each other or the rows.
void check_batch(const RowSource& rows, const Architecture& shape, std::span<const Member> members);
void check_request(const Architecture& shape, const Request& request,
                   std::span<const Member> members);
void check_own_request(const Architecture& shape, const Request& request,
                       std::span<const Member> members);
void check_search(const Architecture& shape, const Request& request, const SearchPlan& plan);
void check_forward(const RowSource& rows, const Network& network, size_t layer);
const PlacedLayer& growing_layer(const Architecture& shape);
/// Whether any weight of the output layer is pruned.
bool read_out_is_pruned(const Architecture& shape);

/// How `Engine::screen`'s units are laid out.
struct CandidateLayout {
  size_t width;
  size_t per_member;
};
CandidateLayout candidate_layout(const Architecture& shape, size_t members, size_t values,
                                 size_t keep);

/// The order of `Engine::derivative_moments`, after checking that the network has them.
size_t moment_order(const Architecture& shape);

/// The numbers in one block of a request, after checking it.
size_t block_length(const RowSource& rows, const CoverRequest& request);
/// A cover with its counts and its best block, from this process's counts.
Cover tally(std::span<double> counts, Reduction* reduction);

/// Turns sums over rows, in the member's losses and gradient, into the finished values: takes
/// means, adds the penalties, clears the gradient of what is pruned or not trained, and marks a
/// failure.
void finish_member(const Architecture& shape, const Request& request, Member& member);

/// A unit's squared weights, without its bias.
double squared_length(std::span<const double> unit);

/// Writes the best of `gains` to `best`, in the order that `Engine::screen` promises.
void rank_candidates(std::span<const double> gains, std::span<RankedUnit> best);

}  // namespace growmlp
