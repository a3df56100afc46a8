#pragma once

#include <type_traits>

#include "device.hpp"
#include "platform.cuh"

namespace growmlp::cuda {

inline constexpr unsigned kBlockThreads = 128;

/// Threads along x, and blocks along y and z. By convention z is the member.
struct Extent {
  size_t x;
  size_t y;
  size_t z;
  size_t shared_doubles = 0;
  unsigned block_threads = kBlockThreads;
};

/// Starts a kernel, unless it has nothing to do. Threads beyond `extent.x` must return.
template <class... Parameters>
void launch(const Stream& stream, const Extent& extent, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  if (extent.x == 0 || extent.y == 0 || extent.z == 0) return;
  constexpr size_t kWithoutAsking = size_t{48} << 10U;
  if (const size_t bytes = extent.shared_doubles * sizeof(double); bytes > kWithoutAsking) {
    check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                               cudaFuncAttributeMaxDynamicSharedMemorySize, narrow(bytes)),
          "reserving shared memory");
  }
  cudaLaunchConfig_t config{};
  config.gridDim =
      dim3(narrow(divide_up(extent.x, extent.block_threads)), narrow(extent.y), narrow(extent.z));
  config.blockDim = dim3(extent.block_threads);
  config.dynamicSmemBytes = extent.shared_doubles * sizeof(double);
  config.stream = stream.get();
  check(start_kernel(config, kernel, arguments...), "starting a kernel");
}

__device__ inline size_t thread_x() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// One block for each y and z, with the shared memory that `block_sum` needs.
inline Extent summing_blocks(size_t y, size_t z) { return {kBlockThreads, y, z, kBlockThreads}; }

/// The total of every thread's value, added in a fixed order. It uses the front of shared memory.
__device__ inline double block_sum(double value) {
  double* sums = shared_memory();
  sums[threadIdx.x] = value;
  __syncthreads();
  for (unsigned half = kBlockThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  const double total = sums[0];
  __syncthreads();
  return total;
}

}  // namespace growmlp::cuda
