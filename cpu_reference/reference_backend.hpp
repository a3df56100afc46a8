#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// Plain float64 loops on one thread: the back end that the others are checked against.
std::unique_ptr<Backend> make_reference_backend();

}  // namespace growmlp
