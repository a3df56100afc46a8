#include <dlfcn.h>
#include <gmock/gmock.h>

#include "backends/cross_check.hpp"
#include "base/plugin.hpp"
#include "cuda_backend.hpp"
#include "emulator.hpp"

namespace growmlp::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Emulated, EveryBackend,
                         testing::Values(BackendCase{"cuda", make_cuda_backend}),
                         testing::PrintToStringParamName());

TEST(Emulated, SplitsMembersAndRowsToFitASmallDevice) {
  // The rows take 290 kB. One member's scratch for all of them would take 900 kB.
  for (const size_t kilobytes : {800, 3000}) {
    const emulator::DeviceSize size(kilobytes * 1000);
    expect_agreement(*make_cuda_backend(), {.rows = 5000, .weighted = true},
                     every_kind_of_network(2)[0]);
  }
}

TEST(Emulated, SaysWhatToDoWhenTheRowsDoNotFit) {
  const emulator::DeviceSize size(1000);
  const MemoryRows rows = random_rows({.rows = 500});
  EXPECT_THAT([&] { make_cuda_backend()->load(rows, nullptr); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::AllOf(testing::HasSubstr("out of memory"), testing::HasSubstr("cpu"))));
}

TEST(Plugin, LoadsAndGivesABackEndOrAReason) {
  void* plugin = dlopen("libgrowmlp_cuda.so", RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  auto* open =
      reinterpret_cast<decltype(&growmlp_open_plugin)>(dlsym(plugin, "growmlp_open_plugin"));
  ASSERT_NE(open, nullptr);
  PluginResult result;
  open(result);
  EXPECT_NE(result.backend == nullptr, result.reason.empty());
}

}  // namespace
}  // namespace growmlp::test
