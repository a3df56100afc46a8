// Replaces cuda/platform for a host compiler.
#pragma once

#include <cmath>

#include "emulator.hpp"

#define GROWMLP_KEEP_LOOP

// NOLINTBEGIN(readability-identifier-naming): CUDA's own names.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;

#undef __launch_bounds__
#define __launch_bounds__(...)

inline void __syncthreads(int line = __builtin_LINE()) { emulator::barrier(line); }
// NOLINTEND(readability-identifier-naming)

namespace growmlp::cuda {

using emulator::shared_memory;

template <class T>
T* in_global_memory(T* pointer) {
  return pointer;
}

template <class... Parameters>
cudaError_t start_kernel(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...),
                         Parameters... arguments) {
  return emulator::launch_grid(config, reinterpret_cast<const void*>(kernel),
                               [=] { kernel(arguments...); });
}

}  // namespace growmlp::cuda
