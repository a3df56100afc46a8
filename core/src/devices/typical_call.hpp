#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// The kind of call in which a fit spends its time, by which `--device auto` judges back ends.
struct TypicalCall {
  const RowSource& rows;
  /// A population's training in minibatches, or else a search over all the rows.
  bool minibatches = false;

  /// Whether it would take the CPU so long that starting a GPU could pay. This is an estimate.
  bool may_repay_a_gpu(size_t threads) const;
  /// Times a short part of it.
  double seconds_on(const Backend& backend) const;
};

}  // namespace growmlp
