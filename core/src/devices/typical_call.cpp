#include "devices/typical_call.hpp"

#include <algorithm>
#include <chrono>

#include "engine/row_view.hpp"
#include "growmlp/population.hpp"
#include "growmlp/training.hpp"

namespace growmlp {
namespace {

// Near to what the default fit races, and to what the other methods search.
constexpr size_t kSideBySide = 3;
constexpr double kRowsPerRootRow = 60'000;
constexpr double kFewRows = 4000;
constexpr double kMostBatchFactor = 4;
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

size_t batch_rows(const TypicalCall& call) {
  const auto rows = static_cast<double>(call.rows.rows());
  const double factor = std::clamp(std::sqrt(rows / kFewRows), 1.0, kMostBatchFactor);
  return static_cast<size_t>(std::min(rows, factor * static_cast<double>(Schedule{}.batch_rows)));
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
  // To load its libraries, start it and check it.
  constexpr double kStartSeconds = 1.5;
  constexpr double kGpuStepSeconds = 60e-6;
  // Those methods run about so many searches.
  constexpr double kRounds = 8;
  constexpr size_t kUsefulThreads = 10;
  const auto count = static_cast<double>(rows.rows());
  const double steps = minibatches ? kRowsPerRootRow * std::sqrt(count) /
                                         static_cast<double>(kSideBySide * batch_rows(*this))
                                   : kRounds * kSearchSteps;
  const size_t outer = rows.inputs() + rows.targets();
  const size_t step_work =
      minibatches ? kSideBySide * batch_rows(*this) * 3 * kStackUnits * (outer + kStackUnits)
                  : kSearches * rows.rows() * kSearchUnits * (2 * outer + kSearchUnits);
  const size_t busy = minibatches ? std::min(threads, kUsefulThreads) : threads;
  const double step_seconds =
      static_cast<double>(step_work) / static_cast<double>(busy) / kMultiplyAddsPerSecond;
  return steps * (step_seconds - kGpuStepSeconds) > kStartSeconds;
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
  constexpr size_t kSteps = 16;
  std::vector<Trainee> members;
  members.reserve(kSideBySide);
  for (size_t k = 0; k < kSideBySide; ++k) {
    // Past the first steps, which turn the bases far more often.
    members.push_back({.learned = {network},
                       .schedule = {.batch_rows = batch_rows(*this)},
                       .seed = k,
                       .reports = false,
                       .steps_taken = 32});
  }
  return seconds_of_second_run([&] { engine->advance(members, kSteps, Precision::mixed); });
}

}  // namespace growmlp
