#pragma once

#include <thrust/system/cpp/execution_policy.h>

#include "device.hpp"
#include "emulator.hpp"

namespace growmlp::cuda {

/// Thrust's own host algorithms, run as stream work. Like its CUDA ones, they block.
template <class Algorithms>
void run_thrust(cudaStream_t stream, const Algorithms& algorithms) {
  ++emulator::counts().launches;
  check(emulator::enqueue(stream, [&] { algorithms(thrust::cpp::par); }), "running Thrust");
  check(cudaStreamSynchronize(stream), "running Thrust");
}

}  // namespace growmlp::cuda
