#include <dlfcn.h>
#include <gmock/gmock.h>

#include "backends/cross_check.hpp"
#include "cuda_backend.hpp"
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

TEST(Emulated, ManyMinibatchStepsAreTwoLaunchesOneCopyEachWayAndOneWait) {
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
  EXPECT_THAT(calls_in(emulator::counts()), testing::ElementsAre(2, 1, 1, 1, 0));
  EXPECT_EQ(emulator::counts().downloaded_bytes, members.size() * sizeof(double));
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

TEST(Emulated, ADefaultFitRacesAndDistilsOnTheDevice) {
  // Small networks, since the emulator is slow.
  automatic::Settings settings = automatic::settings_for(Effort::quick);
  settings.growth.grows_layers = false;
  settings.training.steps_per_root_row = 40;
  settings.race.held_out_rows = 40;
  settings.race.recipes.resize(2);
  for (automatic::Recipe& recipe : settings.race.recipes) recipe.hidden = {8};
  settings.students.first.hidden = {10};
  settings.students.first.bins = 4;
  settings.students.least_rows = settings.students.judging_rows = 100;
  settings.students.fewest_synthetic = 500;
  const FitOptions options;
  const auto [schema, table] = prepare({}, curved_table(120, Task::regress, 1), options);
  const TableRows rows(schema, table);
  const auto error = [&, &schema = schema, &table = table](const Backend& backend) {
    const Model model =
        automatic::run_pipeline({}, {table, schema, rows, backend, options}, settings).model;
    EXPECT_GE(model.curve.size(), 2);
    return score(model, curved_table(1000, Task::regress, 2)).error;
  };
  const double expected = error(*open_backend({Device::cpu}));
  EXPECT_NEAR(error(*make_cuda_backend(1)), expected, 0.03);
  EXPECT_LT(expected, 0.25) << "a linear model is wrong by 0.4 or more";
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
