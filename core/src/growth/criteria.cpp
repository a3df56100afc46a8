#include <fmt/format.h>

#include <Eigen/Cholesky>

#include "engine/own_criterion.hpp"
#include "growmlp/error.hpp"
#include "growmlp/random.hpp"

namespace growmlp {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A unit that explains less than this share of its variance shrinks to a constant, and stays one.
/// On the spirals, no single unit explains much more.
constexpr double kJ2Penalty = 0.01;
/// Once the classes separate, W is singular.
constexpr double kWilksRidge = 1e-6;

struct Matrices {
  Eigen::Map<const Matrix> T;
  Eigen::Map<const Matrix> C;

  explicit Matrices(const LayerScatter& scatter)
      : T(scatter.total.data(), Eigen::Index(scatter.signals), Eigen::Index(scatter.signals)),
        C(scatter.cross.data(), Eigen::Index(scatter.signals), Eigen::Index(scatter.targets)) {}
  Matrix identity() const { return Matrix::Identity(T.rows(), T.rows()); }
};

std::vector<double> entries(const Matrix& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

/// Of random states that explain part of some uncorrelated targets.
MemberScatter random_scatter(size_t signals, size_t targets, Random random) {
  const auto draw = [&](size_t columns) {
    Matrix drawn(signals, columns);
    for (double& value : drawn.reshaped())
      value = random.normal() / std::sqrt(static_cast<double>(4 * columns));
    return drawn;
  };
  const Matrix C = draw(targets);
  const Matrix rest = draw(4 * signals);
  return {
      {}, entries(C.lazyProduct(C.transpose()) + rest.lazyProduct(rest.transpose())), entries(C)};
}

void check_entries(const LayerCriterion& criterion, const MemberScatter& at, size_t signals,
                   size_t targets) {
  constexpr double kStep = 1e-5;
  constexpr double kTolerance = 1e-5;
  const CriterionValue given = checked_value(criterion, {signals, targets, at.total, at.cross});
  if (!std::isfinite(given.value))
    throw InputError("The criterion's value is not finite on an ordinary layer.");
  double scale = 0;
  for (const auto* derivatives : {&given.by_total, &given.by_cross}) {
    for (const double value : *derivatives) scale = std::fmax(scale, std::abs(value));
  }
  const auto compare = [&](char matrix, size_t i, size_t j, double claimed) {
    const auto moved = [&](double step) {
      MemberScatter near = at;
      // T stays symmetric.
      (matrix == 'T' ? near.total[i * signals + j] : near.cross[i * targets + j]) += step / 2;
      (matrix == 'T' ? near.total[j * signals + i] : near.cross[i * targets + j]) += step / 2;
      return criterion({signals, targets, near.total, near.cross}).value;
    };
    const double measured = (moved(kStep) - moved(-kStep)) / (2 * kStep);
    if (std::abs(claimed - measured) <= kTolerance * scale + 1e-10 * std::abs(given.value)) return;
    throw InputError(fmt::format(
        "The criterion's derivative by {}[{}, {}] is {:.6g}, but finite differences give {:.6g}.",
        matrix, i, j, claimed, measured));
  };
  for (size_t i = 0; i < signals; ++i) {
    for (size_t j = 0; j <= i; ++j) compare('T', i, j, given.by_total[i * signals + j]);
    for (size_t c = 0; c < targets; ++c) compare('C', i, c, given.by_cross[i * targets + c]);
  }
}

}  // namespace

CriterionValue j1_criterion(const LayerScatter& scatter) {
  const auto [T, C] = Matrices(scatter);
  const Eigen::LLT<Matrix> factor(T);
  if (factor.info() != Eigen::Success) return {NAN};
  const Matrix A = factor.solve(C);
  return {C.cwiseProduct(A).sum(), entries(-A.lazyProduct(A.transpose())), entries(2 * A)};
}

CriterionValue j2_criterion(const LayerScatter& scatter) {
  const Matrices own(scatter);
  return {own.C.squaredNorm() - kJ2Penalty * own.T.trace(), entries(-kJ2Penalty * own.identity()),
          entries(2 * own.C)};
}

CriterionValue j3_criterion(const LayerScatter& scatter) {
  const Matrices own(scatter);
  const double total = own.T.trace();
  const double value = own.C.squaredNorm() / total;
  return {value, entries(-value / total * own.identity()), entries(2 / total * own.C)};
}

CriterionValue wilks_criterion(const LayerScatter& scatter) {
  const Matrices own(scatter);
  // det W / det T is the determinant of the far smaller S.
  const Eigen::LLT<Matrix> total(own.T + kWilksRidge * own.identity());
  const Matrix A = total.solve(own.C);
  const Eigen::LLT<Matrix> S(Matrix::Identity(A.cols(), A.cols()) -
                             own.C.transpose().lazyProduct(A));
  if (total.info() != Eigen::Success || S.info() != Eigen::Success) return {NAN};
  const Matrix scaled = S.solve(Matrix(A.transpose())).transpose();
  return {-2 * S.matrixLLT().diagonal().array().log().sum(),
          entries(-scaled.lazyProduct(A.transpose())), entries(2 * scaled)};
}

void check_criterion(const LayerCriterion& criterion, size_t signals, size_t targets) {
  constexpr size_t kLayers = 3;
  if (signals == 0 || targets == 0)
    throw InputError("A criterion is checked on at least one signal and one target.");
  for (size_t seed = 0; seed < kLayers; ++seed)
    check_entries(criterion, random_scatter(signals, targets, Random(seed)), signals, targets);
}

}  // namespace growmlp
