#include <algorithm>

#include "engine/threads.hpp"
#include "optim/evolution.hpp"
#include "optim/gauss_newton.hpp"
#include "optim/learners.hpp"
#include "optim/momentum.hpp"
#include "optim/quasi_newton.hpp"

namespace growmlp {
namespace {

/// One evaluation in this many is left for the float64 finish of a search in mixed precision.
constexpr size_t kFinishShare = 8;
/// Below this many weights in a batch, starting threads costs more than the steps.
constexpr size_t kParallelWeights = 1000;

/// More pairs converge faster. This many keep the step a small share of an evaluation.
size_t limited_memory(size_t rows) { return std::clamp<size_t>(rows / 32, 6, 32); }

Request request_for(const Training& training, Precision precision) {
  return {.objective = training.objective,
          .frozen_layers = training.frozen_layers,
          .precision = precision};
}

void evaluate(const Workbench& bench, const Training& training, const Architecture& shape,
              const Request& request, std::span<Member> members) {
  if (training.criterion) {
    bench.engine.evaluate_criterion(shape, request, members, training.criterion);
  } else {
    bench.engine.evaluate(shape, request, members);
  }
}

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

  Search& search() { return search_; }

  Member member() {
    Member member = member_of(*learner_);
    member.gradient = gradient_;
    return member;
  }

  /// A loss that may be below zero has no logarithm.
  void tell(double loss, bool has_sign) {
    if constexpr (std::is_same_v<Search, Momentum>) {
      search_.tell(loss / 2, gather(gradient_, 0.5));  // Rates are quoted for half the loss.
    } else if (has_sign) {
      search_.tell(loss, gather(gradient_, 1));
    } else {
      // The logarithm makes tolerances relative, and keeps the scale of the steps as the loss
      // falls by orders of magnitude.
      search_.tell(std::log(loss), gather(gradient_, 1 / loss));
    }
    move_to(running() ? search_.ask() : search_.best());
  }

  void move_to(std::span<const double> next) {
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
class Followers {
 public:
  Followers(const Workbench& bench, std::span<Learner> learners, const Training& training,
            const typename Search::Options& options)
      : bench_(bench),
        training_(training),
        shape_(shared_shape(learners)),
        free_(free_weights(shape_, training)) {
    all_.reserve(learners.size());
    for (Learner& learner : learners) all_.emplace_back(learner, free_, options);
  }

  /// Steps all together until each has retired.
  void run(Precision precision) {
    const Request request = request_for(training_, precision);
    std::vector<Follower<Search>*> running;
    running.reserve(all_.size());
    for (auto& follower : all_) running.push_back(&follower);
    std::vector<Member> members;
    for (;;) {
      std::erase_if(running, [](const auto* follower) { return !follower->running(); });
      if (running.empty()) return;
      if (training_.should_stop && training_.should_stop()) {
        for (auto* follower : running) follower->move_to(follower->search().best());
        return;
      }
      members.resize(running.size());
      for (size_t k = 0; k < running.size(); ++k) {
        members[k] = running[k]->member();
        members[k].penalties = penalties_for(request, members[k].penalties);
      }
      evaluate(bench_, training_, shape_, request, members);
      const bool parallel = running.size() > 1 && running.size() * free_.size() > kParallelWeights;
      parallel_for_runs(parallel ? bench_.threads : 1, running.size(), [&](size_t k) {
        running[k]->tell(members[k].losses.training, bool(training_.criterion));
      });
    }
  }

  void resume(size_t evaluations) {
    for (auto& follower : all_) follower.search().resume(evaluations);
  }

 private:
  const Workbench& bench_;
  const Training& training_;
  const Architecture& shape_;
  std::vector<size_t> free_;
  std::vector<Follower<Search>> all_;
};

void follow_curvature(const Workbench& bench, std::span<Learner> learners,
                      const Training& training) {
  const size_t finish =
      training.precision == Precision::mixed ? training.evaluations / kFinishShare : 0;
  const size_t memory =
      training.optimiser == Optimiser::bfgs ? 0 : limited_memory(bench.rows.rows());
  const Architecture& shape = shared_shape(learners);
  const std::vector<size_t> free = free_weights(shape, training);
  if (free.empty()) return;
  std::vector<Member> members(learners.size());
  std::ranges::transform(learners, members.begin(), member_of);
  if (!training.criterion &&
      bench.engine.minimise(shape, request_for(training, training.precision), members,
                            {free, memory, training.evaluations - finish, finish,
                             training.tolerance, training.should_stop}))
    return;
  Followers<QuasiNewton> followers(bench, learners, training,
                                   {memory, training.evaluations - finish, training.tolerance});
  followers.run(training.precision);
  if (training.precision == Precision::float64) return;
  followers.resume(finish);
  followers.run(Precision::float64);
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
    for (size_t i = 0; i < network.shape.mask().size(); ++i) {
      if (!network.shape.has_weight(i)) points[k][i] = 0;
    }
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
    evaluate(bench, training, shape, {.objective = training.objective, .gradient = false}, members);
    const Member* next = members.data();
    for (Evolution& search : searches) {
      values.resize(search.ask().size());
      for (double& value : values) value = (next++)->losses.training;
      if (search.running()) search.tell(values);
    }
  }
  for (size_t k = 0; k < learners.size(); ++k) learners[k].network.weights = searches[k].best();
}

void search(const Workbench& bench, std::span<Learner> learners, const Training& training) {
  switch (training.optimiser) {
    case Optimiser::bfgs:
    case Optimiser::lbfgs: follow_curvature(bench, learners, training); break;
    case Optimiser::momentum:
      Followers<Momentum>(bench, learners, training,
                          {training.evaluations, training.rate, training.momentum})
          .run(Precision::float64);
      break;
    case Optimiser::levenberg_marquardt: follow_gauss_newton(bench, learners, training); break;
    case Optimiser::evolution:
    case Optimiser::batched_evolution: evolve(bench, learners, training);
  }
}

}  // namespace

void train(const Workbench& bench, std::span<Learner> learners, const Training& training) {
  restore_solved_weights(learners, training.objective);
  if (training.criterion && (training.objective != Objective::criterion ||
                             training.optimiser == Optimiser::levenberg_marquardt)) {
    throw std::invalid_argument(
        "a criterion of one's own needs that objective, and not Levenberg-Marquardt");
  }
  search(bench, learners, training);
  measure(bench, learners, training.objective);
}

}  // namespace growmlp
