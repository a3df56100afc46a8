#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

void need_loss(const Architecture& shape, Needs& needs);

/// Adds the tile's training loss, held-out loss and, if asked, gradient to each member's `sums`.
/// The hidden states must be computed.
template <class Real>
void add_loss(const Context<Real>& context, const Architecture& shape, const Request& request,
              const Lines& sums);

}  // namespace growmlp::cuda
