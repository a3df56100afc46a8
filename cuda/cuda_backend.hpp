#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// The current CUDA device. Throws std::runtime_error, with the reason, if there is none.
std::unique_ptr<Backend> make_cuda_backend();

}  // namespace growmlp
