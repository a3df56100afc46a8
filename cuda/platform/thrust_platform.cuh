#pragma once

#include <thrust/system/cuda/execution_policy.h>

namespace growmlp::cuda {

/// Calls `algorithms(policy)`, whose work follows what is already in the stream.
template <class Algorithms>
void run_thrust(cudaStream_t stream, const Algorithms& algorithms) {
  algorithms(thrust::cuda::par.on(stream));
}

}  // namespace growmlp::cuda
