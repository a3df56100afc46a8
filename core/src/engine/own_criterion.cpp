#include "engine/own_criterion.hpp"

#include <algorithm>

#include "engine/contract.hpp"
#include "growmlp/error.hpp"

namespace growmlp {

CriterionValue checked_value(const LayerCriterion& criterion, const LayerScatter& scatter) {
  const auto finite = [](double value) { return std::isfinite(value); };
  // The user's function is not called for a member that has diverged.
  const bool sound =
      std::ranges::all_of(scatter.total, finite) && std::ranges::all_of(scatter.cross, finite);
  CriterionValue result = sound ? criterion(scatter) : CriterionValue{NAN};
  if (!finite(result.value) || !std::ranges::all_of(result.by_total, finite) ||
      !std::ranges::all_of(result.by_cross, finite)) {
    return {NAN, std::vector<double>(scatter.total.size()),
            std::vector<double>(scatter.cross.size())};
  }
  if (result.by_total.size() != scatter.total.size() ||
      result.by_cross.size() != scatter.cross.size())
    throw InputError("A criterion's derivatives must have the sizes of T and of C.");
  const size_t order = scatter.signals;
  for (size_t i = 0; i < order; ++i) {
    for (size_t j = 0; j < i; ++j) {
      double& lower = result.by_total[i * order + j];
      double& upper = result.by_total[j * order + i];
      lower = upper = (lower + upper) / 2;
    }
  }
  return result;
}

CriterionPull::CriterionPull(const LayerCriterion& criterion, const MemberScatter& scatter,
                             const Fold& fold) {
  // What is left below this share of the largest derivative is their rounding.
  constexpr double kRounding = 1e-14;
  const size_t signals = scatter.means.size();
  const size_t targets = fold.scales.size();
  const size_t width = signals + targets;
  const CriterionValue given =
      checked_value(criterion, {signals, targets, scatter.total, scatter.cross});
  value = given.value;
  // The loss is minus the criterion. This takes a row's centred signals and coded targets to its
  // pull.
  std::vector<double> rest(signals * width);
  for (size_t i = 0; i < signals; ++i) {
    for (size_t j = 0; j < width; ++j) {
      rest[i * width + j] = j < signals ? -2 * given.by_total[i * signals + j]
                                        : -given.by_cross[i * targets + j - signals];
    }
  }
  // Elimination with complete pivoting splits off one outer product at a time.
  for (double least = 0; rank < signals; ++rank) {
    const size_t pivot =
        std::ranges::max_element(rest, {}, [](double x) { return std::abs(x); }) - rest.begin();
    if (!(std::abs(rest[pivot]) > least)) break;
    if (rank == 0) least = kRounding * std::abs(rest[pivot]);
    const std::vector<double> row(&rest[pivot - pivot % width],
                                  &rest[pivot - pivot % width] + width);
    outgoing.push_back(0);
    for (size_t i = 0; i < signals; ++i) {
      const double factor =
          outgoing.emplace_back(rest[i * width + pivot % width] / row[pivot % width]);
      for (size_t j = 0; j < width; ++j) rest[i * width + j] -= factor * row[j];
    }
    const size_t bias = mixing.size();
    mixing.push_back(0);
    for (size_t j = 0; j < width; ++j) {
      const double weight =
          mixing.emplace_back(row[j] * (j < signals ? 1 : fold.scales[j - signals]));
      mixing[bias] -= weight * (j < signals ? scatter.means[j] : fold.offsets[j - signals]);
    }
  }
  rank = std::max<size_t>(rank, 1);
  mixing.resize(rank * (1 + width));
  outgoing.resize(rank * (1 + signals));
}

Architecture with_output_count(const Architecture& shape, size_t units) {
  std::vector<Layer> layers(shape.layers().begin(), shape.layers().end());
  layers.back().units = units;
  return {shape.inputs(), layers};
}

void finish_member(const Architecture& shape, const Request& request, double criterion,
                   Member& member) {
  // The ridge is in T, and the read-out has no part in the loss.
  Member bare = member;
  bare.penalties.ridge = 0;
  bare.losses = {-criterion * member.fold->training_weight, 0, criterion};
  finish_member(shape, request, bare);
  member.losses = bare.losses;
}

}  // namespace growmlp
