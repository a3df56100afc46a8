// Minibatch training and searches on each back end, against the reference.
#include "backends/cross_check.hpp"
#include "reference_backend.hpp"
#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

/// Rounding, amplified by the eigenvectors of nearly equal eigenvalues over a whole training.
constexpr double kTrainedTolerance = 1e-7;
/// In float32 each step's length is right to 12 bits.
constexpr double kTrainedMixedTolerance = 5e-3;

void expect_same_training(const Backend& backend, Task task, size_t targets, Precision precision) {
  const MemoryRows rows =
      random_rows({.rows = 301, .inputs = 5, .targets = targets, .task = task, .weighted = true});
  const auto engine = backend.load(rows, nullptr);
  const auto reference = make_reference_backend()->load(rows, nullptr);
  const std::vector<double> taught(rows.rows() * targets, 1.0 / 3);
  std::vector<Trainee> actual = varied_trainees(rows, task, taught);
  std::vector<Trainee> expected = varied_trainees(rows, task, taught);
  for (const size_t steps : {7, 100}) {
    engine->advance(actual, steps, precision);
    reference->advance(expected, steps, precision);
    for (auto* members : {&actual, &expected}) prune_every_third((*members)[1]);
  }
  const double tolerance =
      precision == Precision::float64 ? kTrainedTolerance : kTrainedMixedTolerance;
  for (size_t k = 0; k < actual.size(); ++k) {
    SCOPED_TRACE(k);
    EXPECT_EQ(actual[k].steps_taken, expected[k].schedule.steps);
    EXPECT_NEAR(actual[k].loss, expected[k].loss, tolerance * expected[k].loss);
    EXPECT_TRUE(close(numbers_of(actual[k].learned), numbers_of(expected[k].learned), tolerance));
    EXPECT_TRUE(close(actual[k].saliency, expected[k].saliency, 10 * tolerance));
    EXPECT_TRUE(close(engine->outputs(expected[k].learned, precision),
                      reference->outputs(expected[k].learned, precision),
                      precision == Precision::float64 ? 1e-13 : 1e-5));
  }
}

TEST_P(EveryBackend, TrainsRegressionsAsTheReferenceDoes) {
  expect_same_training(backend(), Task::regress, 2, Precision::float64);
}
TEST_P(EveryBackend, TrainsClassifiersAsTheReferenceDoes) {
  expect_same_training(backend(), Task::classify, 1, Precision::float64);
  expect_same_training(backend(), Task::classify, 3, Precision::float64);
}
TEST_P(EveryBackend, TrainsInFloat32AsTheReferenceDoes) {
  expect_same_training(backend(), Task::regress, 2, Precision::mixed);
}

TEST_P(EveryBackend, TrainsWideAndOddNetworksAsTheReferenceDoes) {
  const MemoryRows rows = random_rows({.rows = 90, .inputs = 5});
  const auto population = [&] {
    std::vector<Trainee> members;
    // A constant has a layer of no units.
    for (const size_t units : {301, 0, 1}) {
      Network network = random_network({5, {{units}, {2, Activation::linear}}}, members.size());
      for (double& weight : network.weights) weight /= 8;
      members.push_back(
          {.learned = {network},
           .schedule = {.steps = 3, .batch_rows = units > 1 ? 9U : 150U, .damping = 0.01},
           .seed = members.size()});
    }
    return members;
  };
  std::vector<Trainee> actual = population();
  std::vector<Trainee> expected = population();
  backend().load(rows, nullptr)->advance(actual, 3, Precision::float64);
  make_reference_backend()->load(rows, nullptr)->advance(expected, 3, Precision::float64);
  for (size_t k = 0; k < actual.size(); ++k)
    EXPECT_TRUE(close(numbers_of(actual[k].learned), numbers_of(expected[k].learned), 1e-9)) << k;
}

TEST_P(EveryBackend, TrainsLargeBasesAndFineCurvesAsTheReferenceDoes) {
  // One row in twenty has a weight, so a GPU's first guess at the shuffle falls short.
  MemoryRows rows(1, 2);
  const std::vector<double> x = random_values(600, 1);
  for (size_t row = 0; row < x.size(); ++row)
    rows.add({&x[row], 1}, std::vector{std::sin(x[row]), x[row]}, row % 20 == 0 ? 1 : 0);
  InputCurve curve{0, {{}, random_values(300, 2)}};
  for (double knot = 0; curve.curve.knots.size() < 300; ++knot)
    curve.curve.knots.push_back(knot / 100 - 1.5);
  const auto trained = [&](const Backend& on) {
    // In float64 such a basis is past a GPU's shared memory.
    Network network = random_network({2, {{113}, {2, Activation::linear}}});
    for (double& weight : network.weights) weight /= 8;
    Trainee member{.learned = {network, {curve}},
                   .schedule = {.steps = 1, .batch_rows = 140, .damping = 0.01}};
    on.load(rows, nullptr)->advance({&member, 1}, 1, Precision::float64);
    return numbers_of(member.learned);
  };
  EXPECT_TRUE(close(trained(backend()), trained(*make_reference_backend()), 1e-9));
}

TEST_P(EveryBackend, ATraineeGoesOnWithOtherRowsAndReportsWhenAsked) {
  // More rows than a block of the GPU draws at a time, and more steps than it draws together.
  const MemoryRows first = random_rows({.rows = 1500, .inputs = 5, .weighted = true});
  const MemoryRows second = random_rows({.rows = 37, .inputs = 5}, 2);
  const auto trained = [&](const Backend& on) {
    Trainee member = std::move(varied_trainees(first, Task::regress, {}).back());
    member.schedule = {.steps = 1000, .batch_rows = 7, .preconditioned = false};
    member.training_parts = 0b0110;
    member.reports = false;
    on.load(first, nullptr)->advance({&member, 1}, 260, Precision::float64);
    const auto engine = on.load(second, nullptr);
    engine->advance({&member, 1}, 9, Precision::float64);
    member.reports = true;
    engine->advance({&member, 1}, 0, Precision::float64);
    EXPECT_EQ(member.steps_taken, 269);
    std::vector<double> numbers = numbers_of(member.learned);
    numbers.push_back(member.loss);
    return numbers;
  };
  EXPECT_TRUE(close(trained(backend()), trained(*make_reference_backend()), 1e-9));
}

TEST_P(EveryBackend, SearchesAsTheReferenceDoes) {
  const MemoryRows rows = random_rows({.rows = 64, .weighted = true});
  const auto engine = backend().load(rows, nullptr);
  const auto reference = make_reference_backend()->load(rows, nullptr);
  // Enough steps for L-BFGS to replace its oldest pairs, and few enough for rounding to stay small.
  for (const Training& training :
       {Training{.evaluations = 14}, Training{.optimiser = Optimiser::bfgs, .evaluations = 14},
        Training{.objective = Objective::squared_error, .evaluations = 9, .only_unit = 1},
        Training{.evaluations = 9, .should_stop = [] { return true; }}}) {
    Trio actual(rows, Task::regress, {3, {{3}, {2, Activation::linear}}}, training.objective);
    std::vector<Learner> expected = actual.learners;
    train({rows, *engine}, actual.learners, training);
    train({rows, *reference}, expected, training);
    for (size_t k = 0; k < expected.size(); ++k)
      EXPECT_TRUE(close(actual.learners[k].network.weights, expected[k].network.weights, 1e-4));
  }
}

TEST_P(EveryBackend, ATraineeThatDivergesRetiresAlone) {
  const MemoryRows rows = random_rows({.rows = 100, .inputs = 5});
  const auto engine = backend().load(rows, nullptr);
  std::vector<Trainee> calm = varied_trainees(rows, Task::regress, {});
  std::vector<Trainee> members = varied_trainees(rows, Task::regress, {});
  members[0].schedule.rate = 1e30;
  const std::vector<double> start = numbers_of(members[0].learned);
  for (auto* all : {&calm, &members}) engine->advance(*all, 100, Precision::mixed);
  EXPECT_TRUE(members[0].failed());
  EXPECT_EQ(numbers_of(members[0].learned), start);
  for (size_t k = 1; k < members.size(); ++k)
    EXPECT_EQ(numbers_of(members[k].learned), numbers_of(calm[k].learned));
}

}  // namespace
}  // namespace growmlp::test
