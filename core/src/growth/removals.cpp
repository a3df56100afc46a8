#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "engine/contract.hpp"
#include "optim/learners.hpp"

namespace growmlp {
namespace {

Learner without(const Learner& parent, size_t unit) {
  return {without_unit(parent.network, unit), parent.fold, parent.penalties};
}

/// Anything that orders a learner's units as their costs do.
std::vector<double> removal_losses(const Workbench& bench, const Learner& parent) {
  const PlacedLayer& layer = growing_layer(parent.network.shape);
  if (!layer.cascade)
    return bench.engine.drop_costs(parent.network.shape, members_to_read({&parent, 1}));
  // In a cascade the later states change too, so each removal is tried.
  std::vector<Learner> trials;
  for (size_t unit = 0; unit < layer.units; ++unit) trials.push_back(without(parent, unit));
  // Each removal leaves another mask, and a batch must share one.
  const size_t batch = parent.network.shape.mask().empty() ? trials.size() : 1;
  for (size_t first = 0; first < trials.size(); first += batch)
    measure(bench, std::span(trials).subspan(first, batch));
  std::vector<double> losses(trials.size());
  std::ranges::transform(trials, losses.begin(),
                         [](const Learner& t) { return t.losses.training; });
  return losses;
}

}  // namespace

std::vector<Learner> drop_cheapest_units(const Workbench& bench, const Learner& parent,
                                         size_t children) {
  if (children == 0 || children > growing_layer(parent.network.shape).units) {
    throw std::invalid_argument("there must be from one child to as many as there are units");
  }
  std::vector<double> gains = removal_losses(bench, parent);
  for (double& gain : gains) gain = -gain;
  std::vector<Candidate> cheapest(children);
  rank_candidates(gains, cheapest);
  std::vector<Learner> pruned;
  pruned.reserve(children);
  for (const Candidate& unit : cheapest) pruned.push_back(without(parent, unit.index));
  return pruned;
}

}  // namespace growmlp
