// Minibatch training on each back end that offers it, against the reference.
#include "backends/cross_check.hpp"
#include "reference_backend.hpp"
#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

/// Rounding, amplified by the eigenvectors of nearly equal eigenvalues over a whole training.
constexpr double kTrainedTolerance = 1e-7;
/// In float32 each step's length is right to 12 bits.
constexpr double kTrainedMixedTolerance = 5e-3;

bool offers_training(Engine& engine) { return engine.advance({}, 0, Precision::float64); }

void expect_same_training(const Backend& backend, Task task, size_t targets, Precision precision) {
  const MemoryRows rows =
      random_rows({.rows = 301, .inputs = 5, .targets = targets, .task = task, .weighted = true});
  const auto engine = backend.load(rows, nullptr);
  if (!offers_training(*engine)) GTEST_SKIP() << "minibatch training is not offered";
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
    EXPECT_TRUE(close(engine->outputs(expected[k].learned, precision).value(),
                      reference->outputs(expected[k].learned, precision).value(),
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

TEST_P(EveryBackend, ATraineeThatDivergesRetiresAlone) {
  const MemoryRows rows = random_rows({.rows = 100, .inputs = 5});
  const auto engine = backend().load(rows, nullptr);
  if (!offers_training(*engine)) GTEST_SKIP() << "minibatch training is not offered";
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
