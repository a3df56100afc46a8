#pragma once

#include <thrust/system/cuda/execution_policy.h>

#include "device.hpp"

namespace growmlp::cuda {

/// Lends Thrust the one temporary that an algorithm asks for. Its own allocation would wait for
/// the device each time.
struct ThrustScratch {
  using value_type = char;
  Buffer& buffer;

  char* allocate(std::ptrdiff_t bytes) const { return buffer.reserve<char>(bytes); }
  void deallocate(char* /*memory*/, size_t /*bytes*/) const {}
};

/// Calls `algorithms(policy)`, whose work joins the stream.
template <class Algorithms>
void run_thrust(cudaStream_t stream, Buffer& scratch, const Algorithms& algorithms) {
  // Thrust checks its launches by the thread's last error, which another library may have left.
  static_cast<void>(cudaGetLastError());
  ThrustScratch allocator{scratch};
  algorithms(thrust::cuda::par_nosync(allocator).on(stream));
}

}  // namespace growmlp::cuda
