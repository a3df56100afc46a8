#include <numeric>

#include "cpu_backend.hpp"
#include "optim/evolution.hpp"
#include "optim/quasi_newton.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

double rosenbrock(std::span<const double> x, std::vector<double>& gradient) {
  gradient.assign(x.size(), 0);
  double value = 0;
  for (size_t i = 0; i + 1 < x.size(); ++i) {
    const double valley = x[i + 1] - x[i] * x[i];
    value += 100 * valley * valley + (1 - x[i]) * (1 - x[i]);
    gradient[i] += -400 * valley * x[i] - 2 * (1 - x[i]);
    gradient[i + 1] += 200 * valley;
  }
  return value;
}

TEST(QuasiNewton, FindsRosenbrocksMinimumPastAWallOfNaN) {
  for (const size_t memory : {0, 5}) {
    QuasiNewton search(std::vector<double>(6, 0.0), {memory, 300, 1e-20});
    std::vector<double> gradient;
    while (search.running()) {
      const double value = rosenbrock(search.ask(), gradient);
      search.tell(search.ask()[0] > 1.001 ? NAN : value, gradient);
    }
    EXPECT_TRUE(close(search.best(), std::vector<double>(6, 1.0), 1e-6)) << memory;
  }
}

TEST(QuasiNewton, KeepsToItsBudgetAndReturnsTheBestPointSeen) {
  QuasiNewton search(std::vector{-1.2, 1.0}, {0, 17, 0});
  std::vector<double> gradient;
  double least = INFINITY;
  size_t evaluations = 0;
  for (; search.running(); ++evaluations) {
    const double value = rosenbrock(search.ask(), gradient);
    least = std::min(least, value);
    search.tell(value, gradient);
  }
  EXPECT_EQ(evaluations, 17);
  EXPECT_EQ(rosenbrock(search.best(), gradient), least);
}

class Train : public testing::Test {
 protected:
  Learner learner(const Architecture& shape, std::uint64_t seed) {
    return {random_network(shape, seed), &fold_, {1e-5, 1e-5}};
  }

  MemoryRows rows_ = random_rows({.rows = 150});
  Fold fold_ = centred_fold(rows_, Task::regress);
  std::unique_ptr<Backend> backend_ = make_cpu_backend(2, cpu_instruction_sets().back());
  std::unique_ptr<Engine> engine_ = backend_->load(rows_, nullptr);
  Workbench bench_{rows_, *engine_, 2};
};

TEST_F(Train, ALearnerFaresTheSameAloneOrBesideOneThatFails) {
  const Architecture shape = every_kind_of_network(2)[0];
  std::vector<Learner> batch{learner(shape, 1), learner(shape, 2), learner(shape, 3)};
  batch[1].network.weights[0] = NAN;
  Learner alone = batch[2];
  measure(bench_, {&alone, 1});
  const double start = alone.losses.training;
  train(bench_, batch, {});
  train(bench_, {&alone, 1}, {});
  EXPECT_TRUE(batch[1].losses.failed());
  EXPECT_EQ(batch[2].network.weights, alone.network.weights);
  EXPECT_LT(alone.losses.training, start / 2);
  EXPECT_FALSE(best_of_each(batch, 3)[0].losses.failed());
}

TEST_F(Train, LeavesFrozenWeightsAlone) {
  const Learner before =
      learner({3, {{3}, {3, Activation::tanh, true}, {2, Activation::linear}}}, 1);
  for (const Training& training : {Training{.frozen_layers = 1}, Training{.only_unit = 1}}) {
    Learner after = before;
    train(bench_, {&after, 1}, training);
    for (size_t layer = 0; layer < 2; ++layer) {
      for (size_t unit = 0; unit < 3; ++unit) {
        const bool free = layer == 1 && unit == training.only_unit.value_or(unit);
        EXPECT_EQ(
            std::ranges::equal(after.network.unit(layer, unit), before.network.unit(layer, unit)),
            !free);
      }
    }
  }
}

TEST_F(Train, EveryOptimiserFindsTheSameSingleUnit) {
  const Learner start = learner({3, {{1}, {2, Activation::linear}}}, 1);
  const auto least = [&](Optimiser optimiser) {
    std::vector<Learner> batch(6, start);
    for (size_t k = 0; k < batch.size(); ++k) batch[k] = learner(start.network.shape, k);
    train(bench_, batch,
          {.optimiser = optimiser, .evaluations = 3000, .tolerance = 1e-9, .rate = 0.5});
    return best_of_each(batch, batch.size())[0].losses.training;
  };
  const double expected = least(Optimiser::bfgs);
  for (const Optimiser other : {Optimiser::lbfgs, Optimiser::evolution,
                                Optimiser::batched_evolution, Optimiser::momentum}) {
    EXPECT_NEAR(least(other), expected, 1e-3 * expected);
  }
}

TEST_F(Train, LevenbergMarquardtRecoversATeacherThatLbfgsOnlyNears) {
  const Learner teacher = learner({3, {{3}, {2, Activation::linear}}}, 1);
  const std::vector<double> outputs = engine_->forward(teacher.network, 1);
  MemoryRows rows(3, 2);
  for (size_t row = 0; row < rows_.rows(); ++row)
    rows.add(rows_.inputs_of(row), std::span(outputs).subspan(2 * row, 2));
  const Fold fold = centred_fold(rows, Task::regress);
  const auto engine = backend_->load(rows, nullptr);
  const auto loss_after = [&](Optimiser optimiser) {
    Learner pupil{teacher.network, &fold};
    Random random(2);
    for (double& weight : pupil.network.weights) weight += random.uniform(-0.2, 0.2);
    train({rows, *engine}, {&pupil, 1}, {.optimiser = optimiser, .evaluations = 15});
    return pupil.losses.training;
  };
  EXPECT_LT(loss_after(Optimiser::levenberg_marquardt), 1e-9);
  EXPECT_GT(loss_after(Optimiser::lbfgs), 1e-7);
}

TEST_F(Train, TheCheapestRemovalComesFirstInAnyLayer) {
  for (const bool cascade : {false, true}) {
    const Learner parent =
        learner({3, {{6, Activation::tanh, cascade}, {2, Activation::linear}}}, 4);
    std::vector<Learner> children = drop_cheapest_units(bench_, parent, 6);
    measure(bench_, children);
    EXPECT_TRUE(
        std::ranges::is_sorted(children, {}, [](const Learner& l) { return l.losses.training; }));
  }
}

TEST(Evolution, BatchesHalfThePopulationAndKeepsToItsBudget) {
  const std::vector<size_t> free{1};
  for (const bool batched : {false, true}) {
    Evolution search(std::vector(8, std::vector{7.0, 0.0}), free, {batched, 402}, Random(1));
    std::vector<size_t> sizes;
    while (search.running()) {
      std::vector<double> values;
      for (const size_t member : search.ask())
        values.push_back(std::abs(search.point(member)[1] - 3));
      sizes.push_back(values.size());
      search.tell(values);
    }
    EXPECT_EQ(sizes[0], 8);
    EXPECT_EQ(sizes[1], batched ? 4 : 1);
    EXPECT_LE(std::reduce(sizes.begin(), sizes.end()), 402);
    EXPECT_EQ(search.best()[0], 7);
    EXPECT_NEAR(search.best()[1], 3, 0.01);
  }
}

TEST_F(Train, ScreenedUnitsBeatUnscreenedOnes) {
  const std::vector<Learner> parents(20, learner({3, {{0}, {2, Activation::linear}}}, 1));
  const auto mean_loss = [&](size_t count) {
    std::vector<Learner> grown = add_best_units(bench_, parents, {.count = count}, 1, Random(1));
    measure(bench_, grown);
    double sum = 0;
    for (const Learner& child : grown) sum += child.losses.training;
    return sum;
  };
  EXPECT_LT(mean_loss(100), mean_loss(1));
}

}  // namespace
}  // namespace growmlp::test
