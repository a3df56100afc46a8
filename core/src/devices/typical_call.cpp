#include "devices/typical_call.hpp"

#include <algorithm>
#include <chrono>

#include "engine/row_view.hpp"
#include "growmlp/population.hpp"
#include "growmlp/training.hpp"

namespace growmlp {
namespace {

// Near to what the default fit races, and to what the other methods search.
constexpr size_t kRecipes = 10;
constexpr size_t kFolds = 3;
constexpr double kStepsPerRootRow = 24;
constexpr size_t kStackUnits = 64;
constexpr size_t kSearches = 3;
constexpr size_t kSearchUnits = 32;
constexpr size_t kSearchSteps = 200;

Network typical_network(const TypicalCall& call) {
  std::vector<Layer> layers{{kSearchUnits}};
  if (call.minibatches) layers.assign(2, {kStackUnits, Activation::smooth_relu});
  layers.push_back({call.rows.targets(), Activation::linear});
  Network network({call.rows.inputs(), layers});
  Random random(0);
  for (double& weight : network.weights) weight = 0.1 * random.normal();
  return network;
}

/// The first run pays for allocations and loading kernels.
double seconds_of_second_run(const std::function<void()>& run) {
  run();
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

bool TypicalCall::may_repay_a_gpu(size_t threads) const {
  constexpr double kMultiplyAddsPerSecond = 2e10;
  // Starting a GPU and checking it takes about a second, and a fit makes many searches.
  const double worthwhile_seconds = minibatches ? 1 : 0.2;
  // Much of the default fit has work for only a few threads.
  constexpr size_t kUsefulThreads = 4;
  const auto count = static_cast<double>(rows.rows());
  const double row_passes = minibatches
                                ? kRecipes * kStepsPerRootRow * std::sqrt(count) *
                                      std::min(count, static_cast<double>(Schedule{}.batch_rows))
                                : kSearches * kSearchSteps * count;
  const size_t outer = rows.inputs() + rows.targets();
  const size_t per_row = minibatches ? 3 * kStackUnits * (outer + kStackUnits)
                                     : kSearchUnits * (2 * outer + kSearchUnits);
  const size_t busy = minibatches ? std::min(threads, kUsefulThreads) : threads;
  return row_passes * static_cast<double>(per_row) / static_cast<double>(busy) >
         worthwhile_seconds * kMultiplyAddsPerSecond;
}

double TypicalCall::seconds_on(const Backend& backend) const {
  constexpr size_t kSampleNumbers = 2'000'000;
  const RowRange sample(
      rows, 0, std::min(rows.rows(), kSampleNumbers / (rows.inputs() + rows.targets()) + 1));
  const auto engine = backend.load(sample, nullptr);
  const Network network = typical_network(*this);
  if (!minibatches) {
    const Fold fold = centred_fold(sample, Task::regress);
    return seconds_of_second_run([&] {
      std::vector<Learner> learners(kSearches, {network, &fold, {kLeastMixedRidge, 0}});
      train({sample, *engine}, learners, {.evaluations = 4});
    });
  }
  // The race, in which a GPU drops no recipe, and then one student.
  constexpr size_t kSteps = 16;
  double seconds = 0;
  for (const size_t count :
       {kRecipes * (backend.accelerator_bytes() > 0 ? kFolds : 1), size_t{1}}) {
    std::vector<Trainee> members;
    members.reserve(count);
    for (size_t k = 0; k < count; ++k) {
      // Past the first steps, which turn the bases far more often.
      members.push_back({.learned = {network}, .seed = k, .reports = false, .steps_taken = 32});
    }
    seconds += seconds_of_second_run([&] { engine->advance(members, kSteps, Precision::mixed); });
  }
  return seconds;
}

}  // namespace growmlp
