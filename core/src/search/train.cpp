#include <algorithm>

#include "search/evolution.hpp"
#include "search/momentum.hpp"
#include "search/population.hpp"
#include "search/quasi_newton.hpp"

namespace growmlp {
namespace {

constexpr size_t kLimitedMemory = 16;
/// Below this many weights in a batch, starting threads costs more than the steps.
constexpr size_t kParallelWeights = 1000;

/// One learner's search along gradients, over the weights that are free.
template <class Search>
class Follower {
 public:
  Follower(Learner& learner, std::span<const size_t> free, const typename Search::Options& options)
      : learner_(&learner),
        free_(free),
        gradient_(learner.network.weights.size()),
        gathered_(free.size()),
        search_(gather(learner.network.weights, 1), options) {}

  bool running() const { return search_.running(); }

  Member member() {
    Member member = member_of(*learner_);
    member.gradient = gradient_;
    return member;
  }

  void tell(double loss) {
    if constexpr (std::is_same_v<Search, Momentum>) {
      search_.tell(loss / 2, gather(gradient_, 0.5));  // Rates are quoted for half the loss.
    } else {
      // The logarithm makes tolerances relative, and keeps the scale of the steps as the loss
      // falls by orders of magnitude.
      search_.tell(std::log(loss), gather(gradient_, 1 / loss));
    }
    const std::span<const double> next = running() ? search_.ask() : search_.best();
    for (size_t i = 0; i < free_.size(); ++i) learner_->network.weights[free_[i]] = next[i];
  }

 private:
  std::span<const double> gather(const std::vector<double>& all, double scale) {
    for (size_t i = 0; i < free_.size(); ++i) gathered_[i] = all[free_[i]] * scale;
    return gathered_;
  }

  Learner* learner_;
  std::span<const size_t> free_;
  std::vector<double> gradient_;
  std::vector<double> gathered_;
  Search search_;
};

template <class Search>
void descend(const Workbench& bench, std::span<Learner> learners, const Training& training,
             const typename Search::Options& options) {
  const Architecture& shape = shared_shape(learners);
  const std::vector<size_t> free = free_weights(shape, training);
  const Request request{.objective = training.objective, .frozen_layers = training.frozen_layers};
  std::vector<Follower<Search>> running;
  running.reserve(learners.size());
  for (Learner& learner : learners) running.emplace_back(learner, free, options);
  std::vector<Member> members;
  for (;;) {
    std::erase_if(running, [](const auto& follower) { return !follower.running(); });
    if (running.empty()) return;
    members.resize(running.size());
    std::ranges::transform(running, members.begin(), &Follower<Search>::member);
    bench.engine.evaluate(shape, request, members);
    const bool parallel = running.size() * free.size() > kParallelWeights;
#pragma omp parallel for num_threads(bench.threads) if (parallel)
    for (size_t k = 0; k < running.size(); ++k) running[k].tell(members[k].losses.training);
  }
}

/// The learner's weights, and copies of them in which the unit in training, or else the newest, is
/// drawn afresh.
std::vector<std::vector<double>> first_population(const RowSource& rows, const Network& network,
                                                  const Training& training, Random& random) {
  std::vector<std::vector<double>> points(training.population, network.weights);
  const auto hidden = network.shape.hidden();
  if (hidden.size() <= training.frozen_layers || hidden.back().units == 0) return points;
  const size_t unit = training.only_unit.value_or(hidden.back().units - 1);
  Network earlier = network;
  while (hidden.back().cascade && earlier.shape.hidden().back().units > unit) {
    earlier = without_unit(earlier, unit);
  }
  for (size_t k = 1; k < points.size(); ++k) {
    std::ranges::copy(draw_unit(rows, earlier, training.candidates, random),
                      &points[k][hidden.back().row(unit)]);
  }
  return points;
}

void evolve(const Workbench& bench, std::span<Learner> learners, const Training& training) {
  const Architecture& shape = shared_shape(learners);
  const std::vector<size_t> free = free_weights(shape, training);
  const Evolution::Options options{training.optimiser == Optimiser::batched_evolution,
                                   training.evaluations};
  std::vector<Evolution> searches;
  for (size_t k = 0; k < learners.size(); ++k) {
    Random random = training.random.fork(k);
    auto points = first_population(bench.rows, learners[k].network, training, random);
    searches.emplace_back(std::move(points), free, options, random);
  }
  std::vector<Member> members;
  std::vector<double> values;
  while (std::ranges::any_of(searches, &Evolution::running)) {
    members.clear();
    for (size_t k = 0; k < searches.size(); ++k) {
      for (const size_t member : searches[k].ask()) {
        members.push_back({searches[k].point(member), learners[k].fold, learners[k].penalties});
      }
    }
    bench.engine.evaluate(shape, {.objective = training.objective, .gradient = false}, members);
    const Member* next = members.data();
    for (Evolution& search : searches) {
      values.resize(search.ask().size());
      for (double& value : values) value = (next++)->losses.training;
      if (search.running()) search.tell(values);
    }
  }
  for (size_t k = 0; k < learners.size(); ++k) learners[k].network.weights = searches[k].best();
}

}  // namespace

void train(const Workbench& bench, std::span<Learner> learners, const Training& training) {
  switch (training.optimiser) {
    case Optimiser::bfgs:
    case Optimiser::lbfgs:
      descend<QuasiNewton>(bench, learners, training,
                           {training.optimiser == Optimiser::bfgs ? 0 : kLimitedMemory,
                            training.evaluations, training.tolerance});
      break;
    case Optimiser::momentum:
      descend<Momentum>(bench, learners, training,
                        {training.evaluations, training.rate, training.momentum});
      break;
    case Optimiser::evolution:
    case Optimiser::batched_evolution: evolve(bench, learners, training);
  }
  measure(bench, learners, training.objective);
}

}  // namespace growmlp
