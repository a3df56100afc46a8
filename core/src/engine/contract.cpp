#include "engine/contract.hpp"

#include <algorithm>
#include <stdexcept>

namespace growmlp {
namespace {

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace

bool Engine::minimise(const Architecture& /*shape*/, const Request& /*request*/,
                      std::span<Member> /*members*/, const SearchPlan& /*plan*/) {
  return false;
}

void check_batch(const RowSource& rows, const Architecture& shape,
                 std::span<const Member> members) {
  require(shape.inputs() == rows.inputs() && shape.output().units == rows.targets(),
          "the network's inputs and outputs do not match the rows");
  for (const Member& member : members) {
    require(member.weights.size() == shape.weight_count(), "a member has the wrong weight count");
    require(member.fold != nullptr && member.fold->offsets.size() == rows.targets() &&
                member.fold->scales.size() == rows.targets(),
            "a member needs a fold made for these rows");
  }
}

void check_request(const Architecture& shape, const Request& request,
                   std::span<const Member> members) {
  require(request.objective == Objective::squared_error ||
              shape.output().activation == Activation::linear,
          "only the squared error allows an output activation");
  require(request.objective != Objective::criterion || !read_out_is_pruned(shape),
          "the criterion solves for every weight of the read-out, so none may be pruned");
  require(request.frozen_layers <= shape.hidden().size(), "only hidden layers can be frozen");
  for (const Member& member : members) {
    require(!request.gradient || member.gradient.size() == shape.weight_count(),
            "a member has no room for its gradient");
  }
}

void check_own_request(const Architecture& shape, const Request& request,
                       std::span<const Member> members) {
  check_request(shape, request, members);
  require(request.objective == Objective::criterion && !request.held_out,
          "a layer's criterion has no other objective, and no held-out loss");
}

void check_search(const Architecture& shape, const Request& request, const SearchPlan& plan) {
  check_request(shape, request, {});
  require(request.gradient, "a search needs the gradient");
  const size_t first = shape.layers()[request.frozen_layers].offset;
  const size_t end =
      request.objective == Objective::criterion ? shape.output().offset : shape.weight_count();
  require(std::ranges::all_of(plan.free, [&](size_t i) { return i >= first && i < end; }),
          "a free weight is frozen, solved for, or not in the network");
}

void check_forward(const RowSource& rows, const Network& network, size_t layer) {
  require(network.shape.inputs() == rows.inputs(), "the network's inputs do not match the rows");
  require(network.weights.size() == network.shape.weight_count(), "wrong weight count");
  require(layer < network.shape.layers().size(), "there is no such layer");
}

const PlacedLayer& growing_layer(const Architecture& shape) {
  require(!shape.hidden().empty(), "there is no hidden layer");
  return shape.hidden().back();
}

bool read_out_is_pruned(const Architecture& shape) {
  return !shape.mask().empty() &&
         std::ranges::count(std::span(shape.mask()).subspan(shape.output().offset), 0) > 0;
}

CandidateLayout candidate_layout(const Architecture& shape, size_t members, size_t values,
                                 size_t keep) {
  const size_t width = growing_layer(shape).width;
  require(members > 0 && values > 0 && values % (members * width) == 0,
          "each member needs the same number of whole candidate units");
  const size_t per_member = values / (members * width);
  require(keep <= per_member, "cannot keep more candidates than there are");
  return {width, per_member};
}

size_t moment_order(const Architecture& shape) {
  const PlacedLayer& layer = growing_layer(shape);
  require(shape.hidden().size() == 1 && !layer.cascade && layer.activation != Activation::radial,
          "Gauss-Newton needs one hidden layer, neither cascaded nor radial");
  require(shape.mask().empty(), "Gauss-Newton cannot keep weights pruned");
  return shape.output().reads() + shape.output().offset + 1;
}

size_t block_length(const RowSource& rows, const CoverRequest& request) {
  const size_t equation = 1 + rows.inputs() + rows.targets();
  require(request.blocks > 0 && !request.equations.empty() &&
              request.equations.size() % (request.blocks * equation) == 0,
          "each block needs the same number of whole equations");
  require(request.unmarked.size() == rows.rows(), "each row needs a mark");
  return request.equations.size() / request.blocks;
}

Cover tally(std::span<double> counts, Reduction* reduction) {
  if (reduction != nullptr) reduction->sum(counts);
  Cover cover;
  cover.counts.assign(counts.begin(), counts.end());
  cover.best = std::ranges::max_element(counts) - counts.begin();
  return cover;
}

double squared_length(std::span<const double> unit) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t k = 1; k < unit.size(); ++k) sum += unit[k] * unit[k];
  return sum;
}

void finish_member(const Architecture& shape, const Request& request, Member& member) {
  const Fold& fold = *member.fold;
  const double to_mean = 1 / fold.training_weight;
  Losses& losses = member.losses;
  losses.training *= to_mean;
  losses.held_out =
      request.held_out && fold.held_out_weight > 0 ? losses.held_out / fold.held_out_weight : 0;
  double gradient_sum = 0;
  for (size_t index = 0; index < shape.layers().size(); ++index) {
    const PlacedLayer& layer = shape.layers()[index];
    const bool is_output = index == shape.hidden().size();
    const double penalty = is_output ? member.penalties.ridge : member.penalties.decay;
    const bool trained =
        index >= request.frozen_layers && !(is_output && request.objective == Objective::criterion);
    double squares = 0;
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const double* weights = &member.weights[layer.row(unit)];
      squares += squared_length({weights, 1 + layer.fan_in(unit)});
      if (!request.gradient) continue;
      double* gradient = &member.gradient[layer.row(unit)];
      const size_t used = trained ? 1 + layer.fan_in(unit) : 0;
      double sum = gradient[0] = trained ? gradient[0] * to_mean : 0;
#pragma omp simd reduction(+ : sum)
      for (size_t k = 1; k < used; ++k) {
        gradient[k] = gradient[k] * to_mean + 2 * penalty * weights[k];
        sum += gradient[k];
      }
      gradient_sum += sum;
      std::fill(gradient + used, gradient + layer.width, 0.0);
    }
    losses.training += penalty * squares;
  }
  for (size_t i = 0; request.gradient && i < shape.mask().size(); ++i) {
    if (!shape.has_weight(i)) member.gradient[i] = 0;
  }
  if (!std::isfinite(losses.training + gradient_sum)) losses = {NAN, NAN, NAN};
}

void rank_candidates(std::span<const double> gains, std::span<RankedUnit> best) {
  std::vector<RankedUnit> all(gains.size());
  for (size_t i = 0; i < all.size(); ++i) {
    all[i] = {i, std::isfinite(gains[i]) ? gains[i] : kNoGain};
  }
  std::ranges::partial_sort_copy(all, best, [](const RankedUnit& a, const RankedUnit& b) {
    return a.gain != b.gain ? a.gain > b.gain : a.index < b.index;
  });
}

}  // namespace growmlp
