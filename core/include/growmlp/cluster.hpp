#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// Several processes that fit together. Each runs the whole method, and sums a share of the rows.
/// Implement `rank`, `size` and `sum` on MPI or any other transport. `sum` must give every process
/// the very same bits, since each takes its decisions from them.
class Cluster : public Reduction {
 public:
  /// This process's number, from 0.
  virtual size_t rank() const = 0;
  virtual size_t size() const = 0;

  /// Whether any process passes true. All must call it.
  bool any(bool own);
  /// Whether all processes pass the same value. All must call it.
  bool agree(std::uint64_t own);
};

}  // namespace growmlp
