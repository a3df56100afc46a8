// Single-layer methods. The paper allows any; another one is a case of `solve`.
#pragma once

#include "growmlp/methods.hpp"

namespace growmlp::di {

/// Each row of `equations` holds `unknowns` inputs, then `sides` aims before the activation.
/// Returns a unit for each side.
std::vector<double> solve(DiMethod::Solver solver, std::span<const double> equations,
                          size_t unknowns, size_t sides, Activation activation);

}  // namespace growmlp::di
