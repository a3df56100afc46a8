// The few constructs that only nvcc understands. The tests' emulator replaces this folder.
#pragma once

#include <cuda_runtime.h>

/// Before a loop that would take too many registers if it were unrolled.
#define GROWMLP_KEEP_LOOP _Pragma("unroll 1")

namespace growmlp::cuda {

template <class... Parameters>
cudaError_t start_kernel(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...),
                         Parameters... arguments) {
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/// For a pointer that was read from memory, whose loads would otherwise be generic.
template <class T>
__device__ T* in_global_memory(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// The block's dynamic shared memory.
__device__ inline double* shared_memory() {
  extern __shared__ __align__(16) double memory[];
  return memory;
}

}  // namespace growmlp::cuda
