#pragma once

#include <optional>

#include "growmlp/rows.hpp"

namespace growmlp::di {

/// Ridge regressions of some rows' targets on their inputs, from one singular value decomposition.
/// Hidden states reach a condition of 1e13, which the normal equations would square.
class Readout {
 public:
  explicit Readout(const MemoryRows& rows);

  /// The power of ten, from 1e-12 to 1, with the least exact leave-one-out error.
  double best_ridge() const;
  /// A bias and weights for each target, that minimise the mean squared error plus the ridge.
  std::vector<double> solve(double ridge) const;
  /// Drops the least useful input from `first` on, again and again, until `keep` of those remain.
  /// Returns the dropped ones, counted from `first`, in falling order.
  std::vector<size_t> eliminate(size_t first, size_t keep) const;

 private:
  size_t rows_;
  size_t inputs_;
  size_t targets_;
  // Column-major. The centred inputs are left_ * diag(singular_) * right_', and Y is centred too.
  std::vector<double> means_;
  std::vector<double> target_means_;
  std::vector<double> y_;
  std::vector<double> left_;
  std::vector<double> singular_;
  std::vector<double> right_;
};

}  // namespace growmlp::di
