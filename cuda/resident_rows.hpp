#pragma once

#include "batch.hpp"

namespace growmlp::cuda {

/// A source's rows on the device, as columns padded to whole chunks.
template <class Real>
class ResidentRows {
 public:
  ResidentRows(const Stream& stream, const RowSource& source);

  size_t padded_rows() const { return padded_rows_; }
  /// Sums over rows are taken chunk by chunk, so that a few members still fill the device.
  size_t chunk_rows() const { return chunk_rows_; }
  /// Points the batch at `count` rows from `first` on.
  void select(size_t first, size_t count, Batch<Real>& batch) const;

 private:
  size_t chunk_rows_;
  size_t padded_rows_;
  size_t columns_;
  Buffer values_;
  Buffer parts_;
};

}  // namespace growmlp::cuda
