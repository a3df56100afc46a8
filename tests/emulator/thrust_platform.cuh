#pragma once

#include <thrust/system/cpp/execution_policy.h>

#include "device.hpp"
#include "emulator.hpp"

namespace growmlp::cuda {

/// Thrust's own host algorithms, run as stream work. The PTX tests run its real kernels.
template <class Algorithms>
void run_thrust(cudaStream_t stream, Buffer& /*scratch*/, const Algorithms& algorithms) {
  check(emulator::enqueue_launch(stream, [=] { algorithms(thrust::cpp::par); }), "running Thrust");
}

}  // namespace growmlp::cuda
