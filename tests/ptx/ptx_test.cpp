// The plug-in's own objects, with nvcc's PTX interpreted in place of a GPU.
#include <gmock/gmock.h>

#include "backends/cross_check.hpp"
#include "cuda_backend.hpp"
#include "growmlp/population.hpp"
#include "optim/learners.hpp"
#include "ptx/call_counts.hpp"
#include "ptx/machine.hpp"

namespace growmlp::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Ptx, EveryBackend,
                         testing::Values(BackendCase{"cuda", [] { return make_cuda_backend(1); }}),
                         testing::PrintToStringParamName());

class PlantedFault : public testing::TestWithParam<std::string> {};

TEST_P(PlantedFault, FailsTheSelfCheck) {
  ptx::faulty_kernel = GetParam();
  ptx::fault_in_integers = GetParam().starts_with("place_rows");
  const double difference = difference_from_reference(*make_cuda_backend(1));
  ptx::faulty_kernel.clear();
  EXPECT_GT(difference, kAgreement);
}

INSTANTIATE_TEST_SUITE_P(Ptx, PlantedFault,
                         testing::Values("pass_tilesIf", "pass_tilesId", "optimise_tilesIf",
                                         "optimise_tilesId", "turn_basesIf", "turn_basesId",
                                         "count_rows", "place_rows", "pack_columns",
                                         "search_in_block", "place_points", "copy_rows_narrowed"),
                         [](const auto& test) { return test.param; });

TEST(Ptx, ThrustIgnoresAnotherLibrarysErrorAndNeitherWaitsNorAllocates) {
  const MemoryRows rows = random_rows({.rows = 40});
  const Trio trio(rows, Task::regress, every_kind_of_network(2)[0], Objective::criterion);
  const Architecture& shape = trio.learners[0].network.shape;
  const auto units = random_values(15 * shape.hidden().back().width, 1);
  const auto backend = make_cuda_backend(1);
  const auto engine = backend->load(rows, nullptr);
  const auto best = [&] {
    return engine->screen(shape, members_to_read(trio.learners), units, 1)[2];
  };
  const RankedUnit expected = best();
  ASSERT_NE(cudaSetDevice(99), cudaSuccess);
  emulator::counts() = {};
  EXPECT_EQ(best().index, expected.index);
  EXPECT_EQ(emulator::counts().synchronisations, 1);
  EXPECT_EQ(emulator::counts().allocations, 0);
}

TEST(Ptx, AMediumStepStaysWithinItsBudgetOfInstructions) {
  const MemoryRows rows = random_rows({.rows = 300, .inputs = 17, .targets = 5});
  const Layer hidden{64, Activation::smooth_relu};
  // In the large tiles, which a device takes once there is work enough to fill it.
  const auto backend = make_cuda_backend(1, false);
  for (const auto& [preconditioned, budget] : {std::pair{false, 17'000'000}, {true, 24'000'000}}) {
    Trainee member{.learned = {random_network({17, {hidden, hidden, {5, Activation::linear}}})},
                   .schedule = {.preconditioned = preconditioned},
                   .steps_taken = 32};
    ptx::instructions_run = 0;
    backend->load(rows, nullptr)->advance({&member, 1}, 4, Precision::mixed);
    EXPECT_LT(ptx::instructions_run / 4, budget);
  }
}

/// Eight classes that no linear model separates, in 24 columns.
Table table_of_octants(size_t rows) {
  Table table("the octants");
  std::vector<size_t> octants(rows);
  for (size_t column = 0; column < 24; column += 2) {
    const std::vector<double> a = random_values(rows, column);
    const std::vector<double> b = random_values(rows, column + 1);
    for (size_t row = 0; row < rows && column < 6; ++row)
      octants[row] = 2 * octants[row] + (a[row] * b[row] > 0 ? 1 : 0);
    table.add_column("a" + std::to_string(column), a);
    table.add_column("b" + std::to_string(column), b);
  }
  std::vector<std::string> labels;
  labels.reserve(octants.size());
  for (const size_t octant : octants) labels.push_back("octant " + std::to_string(octant));
  table.add_text_column("y", labels);
  return table;
}

TEST(Ptx, ADefaultFitStaysWithinItsBudgetOfCalls) {
  AutomaticMethod method;
  method.effort = Effort::quick;
  const FitCounts counts = count_calls(table_of_octants(3000), {.method = method});
  EXPECT_LE(counts.device.launches, 12 * counts.steps());
  EXPECT_LE(20 * counts.device.synchronisations, counts.steps());
  // A member's settings take about 250 bytes, and the smallest network here over 20 kB.
  EXPECT_GT(counts.quiet_member_calls, 0);
  EXPECT_LE(counts.quiet_bytes, 300 * counts.quiet_member_calls);
  EXPECT_LE(counts.device.uploaded_bytes + counts.device.downloaded_bytes, 100'000'000);
}

// Each width that is tried is evaluated on each fold, so a fit that grows layers waits more often.
TEST(Ptx, AFitThatGrowsLayersStaysWithinItsBudgetOfCalls) {
  const FitCounts counts = count_calls(curved_table(600, Task::classify, 1), {});
  EXPECT_GT(counts.search_steps, 500);
  EXPECT_LE(counts.device.launches, 12 * counts.steps());
  EXPECT_LE(8 * counts.device.synchronisations, counts.steps());
}

}  // namespace
}  // namespace growmlp::test
