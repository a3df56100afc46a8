// What lies between a back end's two sums over rows, under a LayerCriterion.
#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// The signals' means, and the matrices of a LayerScatter.
struct MemberScatter {
  std::vector<double> means;
  std::vector<double> total;
  std::vector<double> cross;
};

/// With the derivative by T made symmetric, or with zeros if the value is not finite. Throws
/// InputError if a derivative has the wrong size.
CriterionValue checked_value(const LayerCriterion& criterion, const LayerScatter& scatter);

/// The loss's derivative by a row's signals, in the form that back-propagation has for any output
/// layer: `rank` deltas, and their weights on the signals. For most criteria the rank is that of
/// the targets, so a row costs no more than under the built-in one.
struct CriterionPull {
  double value = 0;
  size_t rank = 0;
  /// Rank x (1, signals, raw targets): gives the deltas, for a row of weight 1.
  std::vector<double> mixing{};
  /// Rank x (1, signals), as an output layer's.
  std::vector<double> outgoing{};

  CriterionPull() = default;
  CriterionPull(const LayerCriterion& criterion, const MemberScatter& scatter, const Fold& fold);
};

/// The same hidden layers, under an output layer of this many units.
Architecture with_output_count(const Architecture& shape, size_t units);

/// As `finish_member`, given the gradient's sums over rows.
void finish_member(const Architecture& shape, const Request& request, double criterion,
                   Member& member);

}  // namespace growmlp
