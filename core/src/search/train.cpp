#include <algorithm>

#include "search/population.hpp"
#include "search/quasi_newton.hpp"

namespace growmlp {
namespace {

constexpr size_t kLimitedMemory = 16;
/// Below this many weights in a batch, starting threads costs more than the steps.
constexpr size_t kParallelWeights = 1000;

/// One learner's search, over the logarithm of its loss: that makes tolerances relative, and keeps
/// the scale of the steps as the loss falls by orders of magnitude.
class Descent {
 public:
  Descent(Learner& learner, std::span<const size_t> free, const QuasiNewton::Options& options)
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
    search_.tell(std::log(loss), gather(gradient_, 1 / loss));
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
  QuasiNewton search_;
};

void descend(const Workbench& bench, std::span<Learner> learners, const Training& training) {
  const Architecture& shape = shared_shape(learners);
  const std::vector<size_t> free = free_weights(shape, training);
  const QuasiNewton::Options options{training.optimiser == Optimiser::bfgs ? 0 : kLimitedMemory,
                                     training.evaluations, training.tolerance};
  const Request request{.objective = training.objective, .frozen_layers = training.frozen_layers};
  std::vector<Descent> running;
  for (Learner& learner : learners) running.emplace_back(learner, free, options);
  std::vector<Member> members;
  for (;;) {
    std::erase_if(running, [](const Descent& descent) { return !descent.running(); });
    if (running.empty()) return;
    members.resize(running.size());
    std::ranges::transform(running, members.begin(), &Descent::member);
    bench.engine.evaluate(shape, request, members);
#pragma omp parallel for num_threads(bench.threads) if (running.size() * free.size() > \
                                                        kParallelWeights)
    for (size_t k = 0; k < running.size(); ++k) running[k].tell(members[k].losses.training);
  }
}

}  // namespace

void train(const Workbench& bench, std::span<Learner> learners, const Training& training) {
  descend(bench, learners, training);
  measure(bench, learners, training.objective);
}

}  // namespace growmlp
