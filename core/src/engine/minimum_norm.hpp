// The one-sided Jacobi method. Rotating the rows of a matrix until they are orthogonal leaves its
// singular values as their lengths, small ones to full relative accuracy.
#pragma once

#include <span>
#include <vector>

#include "engine/activation.hpp"
#include "growmlp/network.hpp"

namespace growmlp {

/// Singular values below this share of the largest count as zero.
inline constexpr double kNegligibleSingularValue = 1e-10;
/// Convergence is quadratic, and takes about ten.
inline constexpr size_t kMostSweeps = 60;

/// A row shorter than this share of the whole matrix is rounding noise, and never settles.
inline constexpr double kNoiseRow = 1e-15;

/// Rotates two rows so that their first `length` numbers are orthogonal. The rest, up to `stride`,
/// follow along. Returns false if they already were, or if one's square is below `floor`.
GROWMLP_ANYWHERE bool orthogonalise_pair(double* a, double* b, size_t length, size_t stride,
                                         double floor) {
  double aa = 0;
  double bb = 0;
  double ab = 0;
  for (size_t k = 0; k < length; ++k) {
    aa += a[k] * a[k];
    bb += b[k] * b[k];
    ab += a[k] * b[k];
  }
  if (!(aa > floor && bb > floor && ab * ab > 1e-29 * aa * bb)) return false;
  const double zeta = (bb - aa) / (2 * ab);
  const double tangent = (zeta < 0 ? -1 : 1) / (::fabs(zeta) + ::sqrt(1 + zeta * zeta));
  const double cosine = 1 / ::sqrt(1 + tangent * tangent);
  for (size_t k = 0; k < stride; ++k) {
    const double old = a[k];
    a[k] = cosine * (old - tangent * b[k]);
    b[k] = cosine * (b[k] + tangent * old);
  }
  return true;
}

/// Makes the first `length` numbers of all rows orthogonal, and returns their squared lengths.
std::vector<double> orthogonalise_rows(std::span<double> rows, size_t length, size_t stride);

/// Each row of `equations` holds `unknowns` coefficients, then `sides` right-hand sides. Returns
/// the least-squares solutions of least norm, one after the other.
std::vector<double> solve_minimum_norm(std::span<const double> equations, size_t unknowns,
                                       size_t sides);

}  // namespace growmlp
