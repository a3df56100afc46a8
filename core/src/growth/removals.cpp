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
  trials.reserve(layer.units);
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
  std::vector<RankedUnit> cheapest(children);
  rank_candidates(gains, cheapest);
  std::vector<Learner> pruned;
  pruned.reserve(children);
  for (const RankedUnit& unit : cheapest) pruned.push_back(without(parent, unit.index));
  return pruned;
}

std::vector<Learner> drop_cheapest_weights(const Workbench& bench, const Learner& parent,
                                           size_t children) {
  // Only the smallest are tried, in one batch.
  const size_t most_tried = std::max<size_t>(children, 64);
  const Architecture& shape = parent.network.shape;
  std::vector<size_t> places;
  for (const PlacedLayer& layer : shape.hidden()) {
    for (size_t unit = 0; unit < layer.units && layer.activation != Activation::radial; ++unit) {
      const size_t before = places.size();
      for (size_t k = 1; k <= layer.fan_in(unit); ++k) {
        if (shape.has_weight(layer.row(unit) + k)) places.push_back(layer.row(unit) + k);
      }
      // A unit's last weight is never dropped: that would leave a constant unit.
      if (places.size() == before + 1) places.pop_back();
    }
  }
  if (places.empty()) return {};
  std::ranges::stable_sort(places, {},
                           [&](size_t place) { return std::abs(parent.network.weights[place]); });
  places.resize(std::min(places.size(), most_tried));
  std::vector<Learner> trials(places.size(), parent);
  for (size_t k = 0; k < trials.size(); ++k) trials[k].network.weights[places[k]] = 0;
  measure(bench, trials);
  for (size_t k = 0; k < trials.size(); ++k) {
    std::vector<std::uint8_t> mask = trials[k].network.shape.mask();
    mask.resize(shape.weight_count(), 1);
    mask[places[k]] = 0;
    trials[k].network.shape = {
        shape.inputs(), {shape.layers().begin(), shape.layers().end()}, std::move(mask)};
  }
  std::ranges::stable_sort(trials, {}, [](const Learner& trial) { return rank_of(trial.losses); });
  trials.resize(std::min(children, trials.size()));
  return trials;
}

}  // namespace growmlp
