#pragma once

#include <functional>

#include "growmlp/backend.hpp"

namespace growmlp {

/// The same back end, but it calls `on_step` before each operation. Both must outlive it.
std::unique_ptr<Backend> watched(const Backend& backend, const std::function<void()>& on_step);

}  // namespace growmlp
