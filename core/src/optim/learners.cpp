#include "optim/learners.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/contract.hpp"

namespace growmlp {

const Architecture& shared_shape(std::span<const Learner> learners) {
  if (learners.empty()) throw std::invalid_argument("there are no learners");
  for (const Learner& learner : learners) {
    if (learner.network.shape == learners[0].network.shape) continue;
    throw std::invalid_argument("learners in one batch must share an architecture");
  }
  return learners[0].network.shape;
}

std::vector<Member> members_to_read(std::span<const Learner> learners) {
  std::vector<Member> members;
  for (const Learner& learner : learners)
    members.push_back(member_of(const_cast<Learner&>(learner)));
  return members;
}

std::vector<size_t> free_weights(const Architecture& shape, const Training& training) {
  const size_t hidden = shape.hidden().size();
  if (training.only_unit && (hidden == 0 || *training.only_unit >= shape.hidden().back().units)) {
    throw std::invalid_argument("there is no such unit to train");
  }
  std::vector<size_t> positions;
  const size_t end = hidden + (training.objective == Objective::criterion ? 0 : 1);
  for (size_t index = training.frozen_layers; index < end; ++index) {
    const PlacedLayer& layer = shape.layers()[index];
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const bool chosen = index + 1 == hidden && unit == training.only_unit;
      if (training.only_unit && index < hidden && !chosen) continue;
      for (size_t k = 0; k <= layer.fan_in(unit); ++k) {
        if (shape.has_weight(layer.row(unit) + k)) positions.push_back(layer.row(unit) + k);
      }
    }
  }
  return positions;
}

void restore_solved_weights(std::span<Learner> learners, Objective objective) {
  for (Learner& learner : learners) {
    Architecture& shape = learner.network.shape;
    if (objective != Objective::criterion || !read_out_is_pruned(shape)) continue;
    std::vector<std::uint8_t> mask = shape.mask();
    std::ranges::fill(std::span(mask).subspan(shape.output().offset), 1);
    shape = Architecture(shape.inputs(), {shape.layers().begin(), shape.layers().end()},
                         std::move(mask));
  }
}

void measure(const Workbench& bench, std::span<Learner> learners, Objective objective) {
  restore_solved_weights(learners, objective);
  std::vector<Member> members(learners.size());
  std::ranges::transform(learners, members.begin(), member_of);
  bench.engine.evaluate(shared_shape(learners),
                        {.objective = objective, .gradient = false, .held_out = true}, members);
  for (size_t k = 0; k < learners.size(); ++k) learners[k].losses = members[k].losses;
}

std::vector<Learner> best_of_each(std::vector<Learner> learners, size_t group) {
  if (group == 0 || learners.size() % group != 0) {
    throw std::invalid_argument("the learners do not divide into groups of that size");
  }
  std::vector<Learner> best;
  for (size_t first = 0; first < learners.size(); first += group) {
    best.push_back(std::move(
        *std::ranges::min_element(std::span(learners).subspan(first, group), {},
                                  [](const Learner& learner) { return rank_of(learner.losses); })));
  }
  return best;
}

Network decoded(const Learner& learner) {
  Network network = learner.network;
  for (size_t c = 0; c < network.shape.output().units; ++c) {
    const std::span<double> unit = network.unit(network.shape.hidden().size(), c);
    for (double& weight : unit) weight /= learner.fold->scales[c];
    unit[0] += learner.fold->offsets[c];
  }
  return network;
}

}  // namespace growmlp
