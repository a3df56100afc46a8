#include <dlfcn.h>
#include <gmock/gmock.h>

#include "backends/cross_check.hpp"
#include "cuda_backend.hpp"
#include "devices/failover.hpp"
#include "devices/watch.hpp"
#include "emulator.hpp"
#include "engine/plugin.hpp"
#include "methods/auto/pipeline.hpp"
#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Emulated, EveryBackend,
                         testing::Values(BackendCase{"cuda", [] { return make_cuda_backend(2); }},
                                         BackendCase{"cuda_unfused",
                                                     [] { return make_cuda_backend(2, false); }}),
                         testing::PrintToStringParamName());

TEST(Emulated, SplitsMembersAndRowsToFitASmallDevice) {
  // The rows take 440 kB, in both precisions. One member's scratch for all of them would take 900
  // kB.
  for (const size_t kilobytes : {1200, 3000}) {
    const emulator::DeviceSize size(kilobytes * 1000);
    expect_agreement(*make_cuda_backend(1, false), {.rows = 5000, .weighted = true},
                     every_kind_of_network(2)[0]);
  }
}

TEST(Emulated, StreamsRowsThatAreLargerThanTheDevice) {
  // They take 780 kB in float64.
  const emulator::DeviceSize size(700'000);
  expect_agreement(*make_cuda_backend(2), {.rows = 14000, .weighted = true},
                   every_kind_of_network(2)[0]);
}

TEST(Emulated, SaysWhatToDoWhenNotEvenOneTileFits) {
  const emulator::DeviceSize size(1000);
  const MemoryRows rows = random_rows({.rows = 500});
  EXPECT_THAT([&] { make_cuda_backend(1)->load(rows, nullptr); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::AllOf(testing::HasSubstr("out of memory"), testing::HasSubstr("cpu"))));
}

/// What the second of two equal steps asks of the device.
emulator::Counts counts_of_a_step(const RowsSpec& spec, size_t units, size_t members,
                                  const Request& request) {
  const MemoryRows rows = random_rows(spec);
  const Fold fold = centred_fold(rows, spec.task);
  const Network network =
      random_network({spec.inputs, {{units}, {spec.targets, Activation::linear}}});
  const std::vector<Learner> learners(members, {network, &fold, {1e-4, 0}});
  const auto backend = make_cuda_backend(1);
  const auto engine = backend->load(rows, nullptr);
  evaluate(*engine, learners, request);
  emulator::counts() = {};
  for (const Learner& learner : evaluate(*engine, learners, request).learners)
    EXPECT_FALSE(learner.losses.failed());
  return emulator::counts();
}

std::array<size_t, 5> calls_in(const emulator::Counts& counts) {
  return {counts.launches, counts.uploads, counts.downloads, counts.synchronisations,
          counts.allocations};
}

TEST(Emulated, AFusedStepIsOneLaunchOneCopyEachWayAndOneWait) {
  for (const Request& request : {Request{}, Request{.precision = Precision::mixed},
                                 Request{.objective = Objective::squared_error}}) {
    EXPECT_THAT(calls_in(counts_of_a_step({192, 2, 1}, 32, 40, request)),
                testing::ElementsAre(1, 1, 1, 1, 0));
  }
}

TEST(Emulated, TheGeneralPathsStepDoesNotGrowWithTheMembers) {
  for (const Precision precision : {Precision::float64, Precision::mixed}) {
    const size_t launches =
        counts_of_a_step({4000, 4, 2}, 16, 1, {.precision = precision}).launches;
    EXPECT_GT(launches, 1);
    EXPECT_THAT(calls_in(counts_of_a_step({4000, 4, 2}, 16, 12, {.precision = precision})),
                testing::ElementsAre(launches, 1, 1, 1, 0));
  }
}

TEST(Emulated, AStepIsUnderTenLaunchesAndACallOneCopyEachWayAndOneWait) {
  const MemoryRows rows = random_rows({.rows = 100, .inputs = 5});
  const std::vector<double> taught(rows.rows() * rows.targets());
  const auto backend = make_cuda_backend(1);
  const auto engine = backend->load(rows, nullptr);
  const emulator::DryRun dry;
  std::vector<Trainee> members;
  for (size_t copies = 0; copies < 50; ++copies)
    std::ranges::move(varied_trainees(rows, Task::regress, taught), std::back_inserter(members));
  for (Trainee& member : members)
    std::tie(member.schedule.steps, member.reports) = std::pair(999, false);
  engine->advance(members, 100, Precision::mixed);
  emulator::counts() = {};
  engine->advance(members, 100, Precision::mixed);
  EXPECT_EQ(members[0].steps_taken, 200);
  EXPECT_THAT(calls_in(emulator::counts()), testing::ElementsAre(testing::Lt(1000), 1, 1, 1, 0));
  EXPECT_EQ(emulator::counts().downloaded_bytes, members.size() * sizeof(double));
}

TEST(Emulated, ALargeStepIsCutIntoLaunchesOfBoundedWork) {
  const MemoryRows rows = random_rows({.rows = 100, .inputs = 5});
  const emulator::DryRun dry;
  const auto backend = make_cuda_backend(1);
  constexpr size_t kUnits = 1000;
  constexpr size_t kBatch = 8192;
  Trainee member{.learned = {Network({5, {{kUnits}, {kUnits}, {2, Activation::linear}}})},
                 .schedule = {.batch_rows = kBatch}};
  const auto engine = backend->load(rows, nullptr);
  emulator::counts() = {};
  engine->advance({&member, 1}, 1, Precision::mixed);
  // After the packing, the two draws and the opening comes the pass, of 16 rows a block.
  const std::vector<size_t>& blocks = emulator::counts().blocks;
  EXPECT_EQ(blocks.at(4) + blocks.at(5), kBatch / 16);
  EXPECT_LE(blocks[4] * 16 * 2 * kUnits * kUnits, 10'100'000'000);
}

TEST(Emulated, ASearchWaitsForTheDeviceOnlyNowAndThen) {
  const MemoryRows rows = random_rows({});
  Trio trio(rows, Task::regress, {3, {{3}, {2, Activation::linear}}}, Objective::criterion);
  const auto backend = make_cuda_backend(1);
  const auto engine = backend->load(rows, nullptr);
  emulator::counts() = {};
  train({rows, *engine}, trio.learners, {.evaluations = 60, .tolerance = 0});
  // Two a step, then one to place the points and one to measure them.
  EXPECT_EQ(emulator::counts().launches, 122);
  EXPECT_EQ(emulator::counts().synchronisations, 3);
}

TEST(Emulated, RowsGoUpOnceForBothPrecisionsAndForTraining) {
  const MemoryRows rows = random_rows({.rows = 4096, .inputs = 5});
  const Trio trio(rows, Task::regress, {5, {{2}, {2, Activation::linear}}}, Objective::criterion);
  const auto backend = make_cuda_backend(1);
  const auto engine = backend->load(rows, nullptr);
  emulator::counts() = {};
  for (const Precision precision : {Precision::mixed, Precision::float64}) {
    evaluate(*engine, trio.learners, {.precision = precision});
    engine->advance({&varied_trainees(rows, Task::regress, {}).back(), 1}, 1, precision);
  }
  EXPECT_LT(emulator::counts().uploaded_bytes, rows.rows() * rows.inputs() * sizeof(float) / 2);
}

// The emulator refuses a stream of another device, and an allowance of shared memory that falls.
TEST(Emulated, EnginesShareKernelsAndLeaveTheCallersDeviceSelected) {
  const MemoryRows rows = random_rows({.rows = 200});
  const auto backend = make_cuda_backend(1, true, emulator::kDeviceCount + 1);
  for (const size_t units : {32, 20}) {
    const Trio trio(rows, Task::regress, {3, {{units}, {2, Activation::linear}}},
                    Objective::criterion);
    const auto engine = backend->load(rows, nullptr);
    EXPECT_FALSE(evaluate(*engine, trio.learners, {}).learners[0].losses.failed());
    int current = -1;
    cudaGetDevice(&current);
    EXPECT_EQ(current, 0);
  }
}

/// The test error of a default fit, with small networks since the emulator is slow.
double error_of_small_fit(const Backend& backend) {
  automatic::Settings settings = automatic::settings_for(Effort::quick);
  settings.growth.grows_layers = false;
  settings.screen.gain_shares.clear();
  settings.training.steps_per_root_row = 20;
  settings.race.held_out_rows = 20;
  settings.race.longer_recipes.clear();
  settings.race.recipes = {{.name = "plain", .hidden = {8}, .batch_rows = 64, .rate = 0.08}};
  settings.students.first = {
      .name = "student", .hidden = {10}, .bins = 4, .batch_rows = 64, .rate = 0.08};
  settings.students.pruning.value().batch_rows = 64;
  settings.students.least_rows = settings.students.judging_rows = 100;
  settings.students.fewest_synthetic = settings.students.most_synthetic = 500;
  const FitOptions options;
  const auto [schema, table] = prepare({}, curved_table(120, Task::regress, 1), options);
  const TableRows rows(schema, table);
  const Model model =
      automatic::run_pipeline({}, {table, schema, rows, backend, options}, settings).model;
  EXPECT_GE(model.curve.size(), 2);
  return score(model, curved_table(1000, Task::regress, 2)).error;
}

TEST(Emulated, ADefaultFitRacesAndDistilsOnTheDevice) {
  const double expected = error_of_small_fit(*open_backend({Device::cpu}));
  EXPECT_NEAR(error_of_small_fit(*make_cuda_backend(1)), expected, 0.03);
  EXPECT_LT(expected, 0.25) << "a linear model is wrong by 0.4 or more";
}

TEST(Emulated, AFitOutlivesAFailedAllocation) {
  const double expected = error_of_small_fit(*open_backend({Device::cpu}));
  // Another program takes all of the device's memory, before this many operations.
  for (const size_t failing : {1, 3, 12}) {
    std::vector<std::string> warnings;
    const auto backend = with_failover(make_cuda_backend(1), open_backend({Device::cpu}),
                                       [&](const std::string& text) { warnings.push_back(text); });
    std::optional<emulator::DeviceSize> crowded;
    size_t operations = 0;
    const std::function<void()> count = [&] {
      if (++operations == failing) crowded.emplace(0);
    };
    EXPECT_NEAR(error_of_small_fit(*watched(*backend, count)), expected, 0.03);
    EXPECT_EQ(backend->name(), "cpu");
    EXPECT_THAT(warnings, testing::ElementsAre(testing::AllOf(testing::HasSubstr("out of memory"),
                                                              testing::EndsWith("on the CPU."))));
  }
}

TEST(Emulated, AMemberGoesOnFromItsLastReportWhenTheDeviceFails) {
  const MemoryRows rows = random_rows({.rows = 100, .inputs = 5});
  const auto backend = with_failover(make_cuda_backend(1), open_backend({Device::cpu}), {});
  Trainee member = std::move(varied_trainees(rows, Task::regress, {})[1]);
  const auto engine = backend->load(rows, nullptr);
  engine->advance({&member, 1}, 2, Precision::mixed);
  const std::vector<double> reported = numbers_of(member.learned);
  member.reports = false;
  engine->advance({&member, 1}, 3, Precision::mixed);
  const emulator::DeviceSize crowded(0);
  backend->load(rows, nullptr)->advance({&member, 1}, 3, Precision::mixed);
  EXPECT_EQ(member.steps_taken, 2);
  EXPECT_EQ(numbers_of(member.learned), reported);
  engine->advance({&member, 1}, 100, Precision::mixed);
  EXPECT_EQ(member.steps_taken, member.schedule.steps);
  EXPECT_NE(numbers_of(member.learned), reported);
}

TEST(Plugin, LoadsAndGivesABackEndOrAReason) {
  void* plugin = dlopen("libgrowmlp_cuda.so", RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  auto* open =
      reinterpret_cast<decltype(&growmlp_open_plugin)>(dlsym(plugin, "growmlp_open_plugin"));
  ASSERT_NE(open, nullptr);
  PluginResult result;
  open(1, 0, result);
  EXPECT_NE(result.backend == nullptr, result.reason.empty());
}

}  // namespace
}  // namespace growmlp::test
