// The suite on a real GPU, through the plug-in. Without one, each test shows as skipped.
#include "backends/cross_check.hpp"
#include "growmlp/devices.hpp"

namespace growmlp::test {

INSTANTIATE_TEST_SUITE_P(Gpu, EveryBackend,
                         testing::Values(BackendCase{"cuda",
                                                     [] { return open_backend({Device::cuda}); }}),
                         testing::PrintToStringParamName());

}  // namespace growmlp::test
