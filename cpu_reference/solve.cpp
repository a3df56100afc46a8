#include "solve.hpp"

#include <cmath>

namespace growmlp::reference {

Matrix solve_positive_definite(Matrix S, Matrix B) {
  const size_t n = S.rows;
  Matrix& L = S;
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = j; i < n; ++i) {
      double rest = S(i, j);
      for (size_t k = 0; k < j; ++k) rest -= L(i, k) * L(j, k);
      L(i, j) = i > j ? rest / L(j, j) : (rest > 0 ? std::sqrt(rest) : NAN);
    }
  }
  for (size_t c = 0; c < B.columns; ++c) {
    for (size_t i = 0; i < n; ++i) {
      for (size_t k = 0; k < i; ++k) B(i, c) -= L(i, k) * B(k, c);
      B(i, c) /= L(i, i);
    }
    for (size_t i = n; i-- > 0;) {
      for (size_t k = i + 1; k < n; ++k) B(i, c) -= L(k, i) * B(k, c);
      B(i, c) /= L(i, i);
    }
  }
  return B;
}

}  // namespace growmlp::reference
