#pragma once

#include <span>
#include <vector>

namespace growmlp {

using std::size_t;

/// An estimate of the inverse Hessian, built from steps s and the changes y of the gradient. A
/// population's estimates do not fit in cache, so both forms are built to touch little memory.
class Curvature {
 public:
  /// L-BFGS with `memory` pairs, or BFGS's whole matrix if that is zero.
  Curvature(size_t size, size_t memory);

  bool empty() const { return pairs_ == 0; }
  void forget() { pairs_ = 0; }
  /// Ignores a pair that shows no positive curvature. An `apply` must come before the next.
  void learn(std::span<const double> s, std::span<const double> y);
  /// Multiplies `vector` by the estimate.
  void apply(std::span<double> vector);

 private:
  void apply_pairs(std::span<double> vector);
  void apply_matrix(std::span<double> vector);

  size_t size_;
  size_t memory_;
  size_t pairs_ = 0;
  double scale_ = 1;

  /// L-BFGS: each s and y, scaled to s'y = 1, then scratch. A direction needs no more than float32.
  std::vector<float> history_;

  /// BFGS: the lower triangle, row by row. It lags one update behind, so that the pass that
  /// multiplies by it can also bring it up to date.
  std::vector<double> triangle_;
  std::vector<double> vectors_;
  /// Of the pair that `learn` left for `apply`, or zero.
  double new_sy_ = 0;
};

}  // namespace growmlp
