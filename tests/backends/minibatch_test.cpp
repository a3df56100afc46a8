// What minibatch training promises, apart from agreement between back ends.
#include "engine/minibatch.hpp"

#include "cpu_backend.hpp"
#include "minibatch.hpp"
#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

std::unique_ptr<Backend> cpu_with(size_t threads) {
  return make_cpu_backend(threads, cpu_instruction_sets().back());
}

TEST(Minibatch, GradientsOfWeightsAndCurvesMatchFiniteDifferences) {
  for (const Task task : {Task::regress, Task::classify}) {
    const MemoryRows rows = random_rows({.rows = 30, .inputs = 5, .task = task, .weighted = true});
    Trainee member = std::move(varied_trainees(rows, task, {})[0]);
    CurvedNetwork& network = member.learned;
    const auto loss = [&] { return reference::batch_loss(network, member.objective, rows); };
    const auto expect_slopes = [&](std::vector<double>& numbers, std::span<const double> claimed) {
      constexpr double kStep = 1e-6;
      std::vector<double> measured;
      std::vector<double> sampled;
      for (size_t i = 0; i < numbers.size(); i += 1 + numbers.size() / 20) {
        numbers[i] += kStep;
        const double above = loss().loss;
        numbers[i] -= 2 * kStep;
        measured.push_back((above - loss().loss) / (2 * kStep));
        numbers[i] += kStep;
        sampled.push_back(claimed[i]);
      }
      EXPECT_TRUE(close(sampled, measured, 1e-5));
    };
    const reference::BatchLoss exact = loss();
    expect_slopes(network.network.weights, exact.by_weight);
    for (size_t c = 0; c < network.curves.size(); ++c)
      expect_slopes(network.curves[c].curve.heights, exact.by_height[c]);
  }
}

TEST(Minibatch, EachPassVisitsEveryTrainingRowOnceInANewOrder) {
  for (const size_t rows : {2, 64, 1000}) {
    PartBits parts;
    std::vector<std::uint32_t> wanted;
    for (std::uint32_t row = 0; row < rows; ++row) {
      parts.add(row % 7 == 3 ? 0 : 1, row % 3);
      if (row % 7 != 3 && row % 3 != 1) wanted.push_back(row);
    }
    BatchOrder order;
    std::vector<std::uint32_t> first(wanted.size());
    std::vector<std::uint32_t> second(wanted.size());
    const Trainee member{.learned = {}, .training_parts = 0b101};
    order.next(member, parts, first);
    order.next(member, parts, second);
    EXPECT_TRUE(std::ranges::is_permutation(first, wanted));
    EXPECT_TRUE(std::ranges::is_permutation(second, wanted));
    EXPECT_TRUE(rows == 2 || (first != second && first != wanted));
    EXPECT_THROW(order.next({.learned = {}, .training_parts = 0b1000}, parts, first),
                 std::invalid_argument);
  }
}

TEST(Minibatch, NeitherThreadsNorTheLengthOfCallsChangeABit) {
  const MemoryRows rows = random_rows({.rows = 3000, .inputs = 5});
  const auto trained = [&](size_t threads, size_t steps) {
    std::vector<Trainee> members = varied_trainees(rows, Task::regress, {});
    const auto backend = cpu_with(threads);
    while (std::ranges::any_of(members, &Trainee::running))
      backend->load(rows, nullptr)->advance(members, steps, Precision::mixed);
    std::vector<std::vector<double>> numbers(members.size());
    std::ranges::transform(members, numbers.begin(), numbers_of, &Trainee::learned);
    return numbers;
  };
  EXPECT_EQ(trained(3, 9), trained(1, 100));
}

TEST(Minibatch, ThreadsThatShareABatchGiveTheBitsOfOne) {
  const MemoryRows rows = random_rows({.rows = 3000, .inputs = 5});
  for (const std::string& kernels : cpu_instruction_sets()) {
    const auto trained = [&](size_t threads) {
      std::vector<Trainee> members = varied_trainees(rows, Task::regress, {});
      // The first is large enough to share, and ends before the others.
      for (Trainee& member : members) member.schedule.steps = 7;
      members[0].schedule.steps = 4;
      members[0].schedule.batch_rows = 400'000 / members[0].learned.network.weights.size() + 70;
      make_cpu_backend(threads, kernels)
          ->load(rows, nullptr)
          ->advance(members, 7, Precision::mixed);
      std::vector<std::vector<double>> numbers;
      for (const Trainee& member : members)
        numbers.emplace_back(numbers_of(member.learned)).push_back(member.loss);
      return numbers;
    };
    EXPECT_EQ(trained(24), trained(1)) << kernels;
  }
}

/// Two inputs are nearly equal, and the target is their difference.
TEST(Minibatch, ThePreconditionerSolvesWhatAdamCannot) {
  Random random(0);
  MemoryRows rows(2, 1);
  for (size_t row = 0; row < 500; ++row) {
    const double shared = 25 * random.normal();
    const double gap = random.normal() / 4;
    rows.add(std::array{shared + gap, shared - gap}, std::array{gap});
  }
  std::vector<Trainee> members;
  for (const bool preconditioned : {true, false}) {
    members.push_back({.learned = {Network(Architecture(2, {{1, Activation::linear}}))},
                       .schedule = {.steps = 150, .rate = 0.03, .preconditioned = preconditioned}});
  }
  cpu_with(1)->load(rows, nullptr)->advance(members, 150, Precision::mixed);
  EXPECT_TRUE(close(members[0].learned.network.weights, std::array{0.0, 0.5, -0.5}, 0.01));
  EXPECT_FALSE(close(members[1].learned.network.weights, std::array{0.0, 0.5, -0.5}, 0.3));
}

TEST(Minibatch, ACurveLearnsAStepAndATeacherReplacesTheTargets) {
  MemoryRows rows(1, 1);
  std::vector<double> taught;
  for (size_t row = 0; row < 400; ++row) {
    const double x = static_cast<double>(row % 5);
    rows.add(std::array{x}, std::array{-7.0});
    taught.push_back(x > 2 ? 1 : 0);
  }
  Network network(Architecture(2, {{1, Activation::linear}}));
  network.weights[2] = 1;
  Trainee member{.learned = {network, {{0, {{0, 1, 2, 3, 4}, {0, 0, 0, 0, 0}}}}},
                 .schedule = {.steps = 400, .rate = 0.03},
                 .teacher_outputs = taught};
  const auto engine = cpu_with(1)->load(rows, nullptr);
  engine->advance({&member, 1}, 400, Precision::mixed);
  EXPECT_TRUE(close(engine->outputs(member.learned, Precision::mixed), taught, 0.01));
}

}  // namespace
}  // namespace growmlp::test
