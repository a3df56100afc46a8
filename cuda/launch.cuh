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
  // The allowance belongs to the kernel, which other engines share. So all ask for the same.
  if (extent.shared_doubles * sizeof(double) > kWithoutAsking) {
    check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                               narrow(stream.shared_bytes())),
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

/// `block_sum` needs room for this many numbers, beside one for each thread.
inline constexpr unsigned kPartialSums = 16;

/// One block for each y and z, with the shared memory that `block_sum` needs.
inline Extent summing_blocks(size_t y, size_t z, unsigned threads = kBlockThreads) {
  return {threads, y, z, threads + kPartialSums, threads};
}

/// The total of every thread's value, added in a fixed order. It uses the front of shared memory.
template <class Real>
__device__ Real block_sum(Real value) {
  auto* values = reinterpret_cast<Real*>(shared_memory());
  Real* partials = values + blockDim.x;
  values[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x < kPartialSums) {
    for (unsigned i = threadIdx.x + kPartialSums; i < blockDim.x; i += kPartialSums)
      value += values[i];
    partials[threadIdx.x] = value;
  }
  __syncthreads();
  Real total = 0;
  for (unsigned i = 0; i < kPartialSums; ++i) total += partials[i];
  return total;
}

}  // namespace growmlp::cuda
