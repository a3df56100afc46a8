#include "search/adam.hpp"

#include <Eigen/Core>
#include <numeric>

#include "search/population.hpp"

namespace growmlp {

void descend_in_batches(const Workbench& bench, Learner& learner, const AdamRun& run) {
  constexpr float kMeanMemory = 0.9F;
  constexpr float kSquareMemory = 0.99F;
  // It also keeps a dead unit's averages clear of subnormal numbers, which are slow.
  constexpr float kTiny = 1e-12F;
  constexpr double kRisingShare = 0.05;
  constexpr size_t kStepsBetweenAsking = 16;

  Request request{.objective = run.objective,
                  .precision = run.precision,
                  .batches = std::max<size_t>(bench.rows.rows() / run.batch_rows, 1)};
  std::vector<size_t> order(request.batches);
  std::iota(order.begin(), order.end(), 0);
  Random random = run.random;
  const auto size = static_cast<Eigen::Index>(learner.network.weights.size());
  Eigen::ArrayXd weights = Eigen::Map<Eigen::ArrayXd>(learner.network.weights.data(), size);
  Eigen::ArrayXd gradient(size);
  Eigen::ArrayXf narrow(size);
  Eigen::ArrayXf mean = Eigen::ArrayXf::Zero(size);
  Eigen::ArrayXf square = mean;
  Member member = member_of(learner);
  member.weights = {weights.data(), learner.network.weights.size()};
  member.gradient = {gradient.data(), learner.network.weights.size()};
  double loss = 0;
  for (size_t step = 0; step < run.steps; ++step) {
    if (step % kStepsBetweenAsking == 0 && run.should_stop && run.should_stop()) break;
    if (step % order.size() == 0) random.shuffle(std::span(order));
    request.batch = order[step % order.size()];
    bench.engine.evaluate(learner.network.shape, request, {&member, 1});
    const auto count = static_cast<double>(step + 1);
    loss += (member.losses.training - loss) / std::min<double>(count, 1 / (1 - kSquareMemory));
    if (member.losses.failed()) break;
    narrow = gradient.cast<float>() + kTiny;
    mean += (1 - kMeanMemory) * (narrow - mean);
    square += (1 - kSquareMemory) * (narrow.square() - square);
    const double done = count / static_cast<double>(run.steps + 1);
    const double rate = run.rate * std::min(done / kRisingShare, (1 - done) / (1 - kRisingShare)) *
                        std::sqrt(1 - std::pow(kSquareMemory, count)) /
                        (1 - std::pow(kMeanMemory, count));
    narrow = mean / (square.sqrt() + std::sqrt(kTiny) / 100);
    weights -= rate * narrow.cast<double>();
  }
  learner.losses = {loss};
  if (!learner.losses.failed()) std::ranges::copy(member.weights, learner.network.weights.begin());
}

}  // namespace growmlp
