#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// Throws std::runtime_error, with the reason, if there is none.
size_t gpu_count();

/// A CUDA device, counted round again past the last. Throws as `gpu_count` does.
/// `threads` are the host's. Without `allow_fused`, small problems take the paths of large ones.
std::unique_ptr<Backend> make_cuda_backend(size_t threads, bool allow_fused = true, size_t gpu = 0);

}  // namespace growmlp
