#include "soap.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp::reference {
namespace {

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows, b.columns);
  for (size_t i = 0; i < a.rows; ++i) {
    for (size_t k = 0; k < a.columns; ++k) {
      for (size_t j = 0; j < b.columns; ++j) product(i, j) += a(i, k) * b(k, j);
    }
  }
  return product;
}

Matrix transposed(const Matrix& a) {
  Matrix result(a.columns, a.rows);
  for (size_t i = 0; i < a.rows; ++i) {
    for (size_t j = 0; j < a.columns; ++j) result(j, i) = a(i, j);
  }
  return result;
}

Matrix squared_entries(Matrix a) {
  for (double& value : a.values) value *= value;
  return a;
}

Matrix identity(size_t size) {
  Matrix result(size, size);
  for (size_t i = 0; i < size; ++i) result(i, i) = 1;
  return result;
}

/// Gram-Schmidt. It gives L^-1 A, for the Cholesky factor L of A A'.
Matrix with_orthonormal_rows(Matrix a) {
  const auto dot = [&](size_t i, size_t j) {
    return std::inner_product(a.row(i).begin(), a.row(i).end(), a.row(j).begin(), 0.0);
  };
  for (size_t i = 0; i < a.rows; ++i) {
    for (size_t earlier = 0; earlier < i; ++earlier) {
      const double shared = dot(i, earlier);
      for (size_t k = 0; k < a.columns; ++k) a(i, k) -= shared * a(earlier, k);
    }
    const double length = std::sqrt(dot(i, i) + kLeastSquare);
    for (double& value : a.row(i)) value /= length;
  }
  return a;
}

}  // namespace

Matrix Adam::direction(const Matrix& gradient, double damping, const StepPlan& plan) {
  const size_t count = gradient.values.size();
  double floor = kLeastSquare;
  for (size_t i = 0; i < count; ++i) {
    const double g = gradient.values[i];
    mean.values[i] = kMeanMemory * mean.values[i] + (1 - kMeanMemory) * g;
    square.values[i] = kSquareMemory * square.values[i] + (1 - kSquareMemory) * g * g;
    floor += damping * square.values[i] / static_cast<double>(count);
  }
  Matrix step = mean;
  for (size_t i = 0; i < count; ++i) {
    const double size = std::sqrt(plan.square_gain * (square.values[i] + floor));
    step.values[i] =
        std::clamp(plan.mean_gain * mean.values[i] / size, -kLongestStep, kLongestStep);
  }
  return step;
}

Soap::Side::Side(size_t size) : scatter(size, size), basis(identity(size)) {}

void Soap::Side::observe(const Matrix& gradient) {
  const Matrix added = gradient * transposed(gradient);
  for (size_t i = 0; i < added.values.size(); ++i)
    scatter.values[i] = kScatterMemory * scatter.values[i] + added.values[i];
}

Matrix Soap::Side::turn() {
  double trace = 0;
  for (size_t i = 0; i < scatter.rows; ++i) trace += scatter(i, i);
  if (!(trace > kLeastSquare)) return identity(scatter.rows);
  Matrix ridged = scatter;
  for (double& value : ridged.values) value /= trace;
  for (size_t i = 0; i < ridged.rows; ++i) ridged(i, i) += kScatterRidge;
  const Matrix old = basis;
  basis = with_orthonormal_rows(old * ridged);
  return basis * transposed(old);
}

Soap::Soap(size_t rows, size_t columns, bool preconditioned) : adam_(rows, columns) {
  if (preconditioned && rows <= kLongestBasis) left_.emplace(rows);
  if (preconditioned && columns <= kLongestBasis) right_.emplace(columns);
}

Matrix Soap::direction(const Matrix& gradient, double damping, const StepPlan& plan) {
  if (plan.observes && left_) left_->observe(gradient);
  if (plan.observes && right_) right_->observe(transposed(gradient));
  for (size_t i = 0; i < plan.power_iterations; ++i) {
    // The averages follow into each new basis. Squares do so as if they were uncorrelated.
    if (left_) {
      const Matrix cosines = left_->turn();
      adam_.mean = cosines * adam_.mean;
      adam_.square = squared_entries(cosines) * adam_.square;
    }
    if (right_) {
      const Matrix cosines = transposed(right_->turn());
      adam_.mean = adam_.mean * cosines;
      adam_.square = adam_.square * squared_entries(cosines);
    }
  }
  Matrix step = gradient;
  if (left_) step = left_->basis * step;
  if (right_) step = step * transposed(right_->basis);
  step = adam_.direction(step, damping, plan);
  if (left_) step = transposed(left_->basis) * step;
  if (right_) step = step * right_->basis;
  return step;
}

}  // namespace growmlp::reference
