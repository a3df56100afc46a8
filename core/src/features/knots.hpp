#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Where each input's values lie, to place and to weigh the knots of curves.
class InputDistributions {
 public:
  /// The `straight` columns are not curvable.
  InputDistributions(const Schema& schema, const RowSource& rows,
                     std::span<const std::string> straight = {});

  /// The inputs that are numbers with at least three values. A curve adds nothing to the others.
  const std::vector<size_t>& curvable() const { return curvable_; }
  /// An even sample of a curvable input's values, in rising order.
  std::span<const double> sorted(size_t input) const { return sorted_[input]; }
  /// The ends of up to `bins` bins with about equally many rows. A common value's count is capped,
  /// so that it cannot take all the knots.
  std::vector<double> knots(size_t input, size_t bins) const;

 private:
  std::vector<size_t> curvable_;
  std::vector<std::vector<double>> sorted_;
};

}  // namespace growmlp
