#include "engine/minimum_norm.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp {

std::vector<double> orthogonalise_rows(std::span<double> rows, size_t length, size_t stride) {
  const size_t count = rows.size() / stride;
  const auto squared_lengths = [&] {
    std::vector<double> squares(count);
    for (size_t i = 0; i < count; ++i) {
      const double* row = &rows[i * stride];
      squares[i] = std::inner_product(row, row + length, row, 0.0);
    }
    return squares;
  };
  const std::vector<double> before = squared_lengths();
  const double floor = kNoiseRow * kNoiseRow * std::accumulate(before.begin(), before.end(), 0.0);
  bool rotated = true;
  for (size_t sweep = 0; sweep < kMostSweeps && rotated; ++sweep) {
    rotated = false;
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = i + 1; j < count; ++j) {
        rotated |= orthogonalise_pair(&rows[i * stride], &rows[j * stride], length, stride, floor);
      }
    }
  }
  return squared_lengths();
}

std::vector<double> solve_minimum_norm(std::span<const double> equations, size_t unknowns,
                                       size_t sides) {
  const size_t stride = unknowns + sides;
  std::vector<double> rows(equations.begin(), equations.end());
  const std::vector<double> squares = orthogonalise_rows(rows, unknowns, stride);
  const double least = std::pow(kNegligibleSingularValue, 2) * std::ranges::max(squares);
  std::vector<double> solutions(sides * unknowns);
  for (size_t i = 0; i < squares.size(); ++i) {
    if (squares[i] <= least) continue;
    const double* row = &rows[i * stride];
    for (size_t c = 0; c < sides; ++c) {
      const double share = row[unknowns + c] / squares[i];
      for (size_t k = 0; k < unknowns; ++k) solutions[c * unknowns + k] += share * row[k];
    }
  }
  return solutions;
}

}  // namespace growmlp
