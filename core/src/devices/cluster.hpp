// Several processes that fit together. Each runs the whole method, and sums a share of the rows.
#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// Every process must get the very same sums, since each takes its decisions from them.
class Cluster : public Reduction {
 public:
  virtual size_t rank() const = 0;
  virtual size_t size() const = 0;

  /// Whether any process says so.
  bool any(bool own);
  /// Whether all have the same value.
  bool agree(std::uint64_t own);
};

/// A back end whose engines hold only this process's share of the rows, and answer for all of them.
std::unique_ptr<Backend> share_rows(const Backend& backend, Cluster& cluster);

}  // namespace growmlp
