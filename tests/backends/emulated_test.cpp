#include <dlfcn.h>
#include <gmock/gmock.h>

#include "backends/cross_check.hpp"
#include "cuda_backend.hpp"
#include "emulator.hpp"
#include "engine/plugin.hpp"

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

TEST(Emulated, AFusedStepIsOneLaunchOneCopyEachWayAndOneWait) {
  for (const Request& request : {Request{}, Request{.precision = Precision::mixed},
                                 Request{.objective = Objective::squared_error}}) {
    EXPECT_THAT(counts_of_a_step({192, 2, 1}, 32, 40, request), testing::FieldsAre(1, 1, 1, 1, 0));
  }
}

TEST(Emulated, TheGeneralPathsStepDoesNotGrowWithTheMembers) {
  for (const Precision precision : {Precision::float64, Precision::mixed}) {
    const size_t launches =
        counts_of_a_step({4000, 4, 2}, 16, 1, {.precision = precision}).launches;
    EXPECT_GT(launches, 1);
    EXPECT_THAT(counts_of_a_step({4000, 4, 2}, 16, 12, {.precision = precision}),
                testing::FieldsAre(launches, 1, 1, 1, 0));
  }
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
