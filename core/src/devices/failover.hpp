#pragma once

#include "growmlp/backend.hpp"
#include "growmlp/model.hpp"

namespace growmlp {

/// Is `gpu` until that throws a DeviceFault, and from then on `cpu`. A member in training goes on
/// from its last report. It is for one process alone: others would wait for the failed call's sums.
std::unique_ptr<Backend> with_failover(std::unique_ptr<Backend> gpu, std::unique_ptr<Backend> cpu,
                                       WarningHandler warn);

}  // namespace growmlp
