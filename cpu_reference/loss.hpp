#pragma once

#include "scatter.hpp"

namespace growmlp::reference {

/// Sums the loss over rows into the member, and its gradient by back-propagation.
void sum_loss(const Sample& sample, const Architecture& shape, const Request& request,
              Member& member);

}  // namespace growmlp::reference
