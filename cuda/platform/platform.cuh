// The few constructs that only nvcc understands. The tests' emulator replaces this folder.
#pragma once

#include <cuda_runtime.h>

namespace growmlp::cuda {

template <class... Parameters>
cudaError_t start_kernel(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...),
                         Parameters... arguments) {
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/// The block's dynamic shared memory.
__device__ inline double* shared_memory() {
  extern __shared__ double memory[];
  return memory;
}

}  // namespace growmlp::cuda
