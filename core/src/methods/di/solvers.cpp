#include "methods/di/solvers.hpp"

#include <Eigen/QR>
#include <numeric>

#include "engine/activation.hpp"
#include "engine/minimum_norm.hpp"

namespace growmlp::di {
namespace {

/// More equations than columns are first reduced to a triangle with the same solutions.
std::vector<double> by_factorisation(std::span<const double> equations, size_t unknowns,
                                     size_t sides) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto columns = static_cast<Eigen::Index>(unknowns + sides);
  const auto rows = static_cast<Eigen::Index>(equations.size()) / columns;
  if (rows <= columns) return solve_minimum_norm(equations, unknowns, sides);
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(
      Eigen::Map<const Matrix>(equations.data(), rows, columns));
  const Matrix triangle = qr.matrixQR()
                              .topRows(columns - static_cast<Eigen::Index>(sides))
                              .triangularView<Eigen::Upper>();
  return solve_minimum_norm({triangle.data(), static_cast<size_t>(triangle.size())}, unknowns,
                            sides);
}

/// Widrow and Hoff's normalised rule from zero weights, with the error taken after the activation.
std::vector<double> by_least_mean_squares(std::span<const double> equations, size_t unknowns,
                                          size_t sides, Activation activation) {
  constexpr size_t kPresentations = 20000;
  constexpr double kSettled = 1e-6;
  const size_t stride = unknowns + sides;
  const size_t count = equations.size() / stride;
  const size_t sweeps = kPresentations / count + 1;
  std::vector<double> units(sides * unknowns);
  for (size_t c = 0; c < sides; ++c) {
    double* unit = &units[c * unknowns];
    double worst = INFINITY;
    for (size_t sweep = 0; sweep < sweeps && worst > kSettled; ++sweep) {
      // A falling rate settles where the equations contradict each other.
      const double rate = 1 - static_cast<double>(sweep) / static_cast<double>(sweeps);
      worst = 0;
      for (size_t i = 0; i < count; ++i) {
        const double* x = &equations[i * stride];
        const double error = activate(activation, x[unknowns + c]) -
                             activate(activation, std::inner_product(x, x + unknowns, unit, 0.0));
        const double step = rate * error / std::inner_product(x, x + unknowns, x, 0.0);
        for (size_t k = 0; k < unknowns; ++k) unit[k] += step * x[k];
        worst = std::max(worst, std::abs(error));
      }
    }
  }
  return units;
}

}  // namespace

std::vector<double> solve(DiMethod::Solver solver, std::span<const double> equations,
                          size_t unknowns, size_t sides, Activation activation) {
  switch (solver) {
    case DiMethod::Solver::least_mean_squares:
      // The other activations are flat somewhere, and are aimed at without an inverse.
      return by_least_mean_squares(
          equations, unknowns, sides,
          activation == Activation::tanh ? activation : Activation::linear);
    case DiMethod::Solver::factorisation: break;
  }
  return by_factorisation(equations, unknowns, sides);
}

}  // namespace growmlp::di
