#pragma once

#include "growmlp/devices.hpp"

namespace growmlp {

/// Null if the back end offers minibatch training. Otherwise the same back end, which must outlive
/// this one, with that part done by `cpu`.
std::unique_ptr<Backend> with_cpu_training(const Backend& backend, Hardware hardware);

}  // namespace growmlp
