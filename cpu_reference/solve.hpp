#pragma once

#include "matrix.hpp"

namespace growmlp::reference {

/// Solves S X = B by Cholesky's method. X is NaN if S is not positive definite.
Matrix solve_positive_definite(Matrix S, Matrix B);

}  // namespace growmlp::reference
