#include <Eigen/QR>

#include "engine/minimum_norm.hpp"
#include "engine/network.hpp"
#include "methods/di/readout.hpp"
#include "methods/di/solvers.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

/// The rows less one of them, or with only some inputs.
MemoryRows subset(const MemoryRows& rows, size_t skipped_row, const std::vector<size_t>& inputs) {
  MemoryRows result(inputs.size(), rows.targets());
  std::vector<double> x(inputs.size());
  for (size_t row = 0; row < rows.rows(); ++row) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = rows.inputs_of(row)[inputs[i]];
    if (row != skipped_row) result.add(x, rows.targets_of(row));
  }
  return result;
}

double squared_error(const std::vector<double>& units, const MemoryRows& rows, size_t row) {
  const size_t width = 1 + rows.inputs();
  double sum = 0;
  for (size_t c = 0; c < rows.targets(); ++c) {
    const auto unit = std::span(units).subspan(c * width, width);
    sum += std::pow(
        unit_state(Activation::linear, unit, rows.inputs_of(row).data()) - rows.targets_of(row)[c],
        2);
  }
  return sum;
}

TEST(BlockSolver, GivesTheLeastSquaresSolutionOfLeastNorm) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  for (const Eigen::Index count : {3, 6, 20}) {
    std::vector<double> values = random_values(count * 8, 1);
    Eigen::Map<Matrix> equations(values.data(), count, 8);
    equations.col(4) = equations.col(0) - equations.col(1);
    equations.row(2).head(6) = equations.row(0).head(6);
    const Eigen::MatrixXd expected = Eigen::MatrixXd(equations.leftCols(6))
                                         .completeOrthogonalDecomposition()
                                         .solve(Eigen::MatrixXd(equations.rightCols(2)));
    EXPECT_TRUE(close(solve_minimum_norm(values, 6, 2), {expected.data(), 12}, 1e-12));
    EXPECT_TRUE(close(di::solve(DiMethod::Solver::factorisation, values, 6, 2, Activation::tanh),
                      {expected.data(), 12}, 1e-12));
  }
}

TEST(BlockSolver, LeastMeanSquaresReachesTheSameUnits) {
  const std::vector<double> equations{1, -1, 0.5, 0.3, 1, 1, 0, -0.6, 1, 0, -2, 0.9};
  EXPECT_TRUE(
      close(di::solve(DiMethod::Solver::least_mean_squares, equations, 3, 1, Activation::tanh),
            solve_minimum_norm(equations, 3, 1), 1e-4));
}

TEST(Readout, ChoosesTheRidgeThatLeavingRowsOutWould) {
  for (const size_t count : {6, 14}) {
    const MemoryRows rows = random_rows({count, 7, 2});
    std::pair<double, double> best{INFINITY, 0};
    for (int power = -12; power <= 0; ++power) {
      const double ridge = std::pow(10.0, power);
      double error = 0;
      for (size_t row = 0; row < count; ++row) {
        const double same_penalty =
            ridge * static_cast<double>(count) / static_cast<double>(count - 1);
        error += squared_error(
            di::Readout(subset(rows, row, {0, 1, 2, 3, 4, 5, 6})).solve(same_penalty), rows, row);
      }
      best = std::min(best, {error, ridge});
    }
    EXPECT_EQ(di::Readout(rows).best_ridge(), best.second);
  }
}

TEST(Readout, EliminatesWhatRefittingWould) {
  const MemoryRows rows = random_rows({40, 8, 2});
  std::vector<size_t> kept{0, 1, 2, 3, 4, 5, 6, 7};
  std::vector<size_t> dropped;
  while (kept.size() > 4) {
    std::pair<double, size_t> cheapest{INFINITY, 0};
    for (const size_t input : std::span(kept).subspan(2)) {
      std::vector<size_t> others = kept;
      std::erase(others, input);
      const MemoryRows narrower = subset(rows, rows.rows(), others);
      const std::vector<double> units = di::Readout(narrower).solve(0);
      double error = 0;
      for (size_t row = 0; row < rows.rows(); ++row) error += squared_error(units, narrower, row);
      cheapest = std::min(cheapest, {error, input});
    }
    std::erase(kept, cheapest.second);
    dropped.push_back(cheapest.second - 2);
  }
  std::ranges::sort(dropped, std::greater{});
  EXPECT_EQ(di::Readout(rows).eliminate(2, 2), dropped);
}

}  // namespace
}  // namespace growmlp::test
