#include "methods/di/readout.hpp"

#include <Eigen/QR>
#include <algorithm>

#include "engine/minimum_norm.hpp"

namespace growmlp::di {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

Eigen::Map<const MatrixXd> view(const std::vector<double>& values, size_t rows, size_t columns) {
  return {values.data(), static_cast<Index>(rows), static_cast<Index>(columns)};
}

Eigen::Map<const VectorXd> view(std::span<const double> values) {
  return {values.data(), static_cast<Index>(values.size())};
}

std::vector<double> stored(const MatrixXd& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

std::vector<double> centre(MatrixXd& columns) {
  const MatrixXd means = columns.colwise().mean();
  columns.rowwise() -= means.row(0);
  return stored(means);
}

}  // namespace

Readout::Readout(const MemoryRows& rows)
    : rows_(rows.rows()), inputs_(rows.inputs()), targets_(rows.targets()) {
  MatrixXd A(rows_, inputs_);
  MatrixXd Y(rows_, targets_);
  for (Index row = 0; row < A.rows(); ++row) {
    A.row(row) = view(rows.inputs_of(row));
    Y.row(row) = view(rows.targets_of(row));
  }
  means_ = centre(A);
  target_means_ = centre(Y);
  y_ = stored(Y);

  // Jacobi rotations finish what a pivoted QR factorisation starts, in a few sweeps. Each column
  // of `work` is a row of R, then the rotations so far.
  const Eigen::ColPivHouseholderQR<Eigen::Ref<MatrixXd>> qr(A);
  const Index count = std::min(A.rows(), A.cols());
  MatrixXd work(A.cols() + count, count);
  work.topRows(A.cols()) =
      MatrixXd(qr.matrixR().topRows(count).triangularView<Eigen::Upper>()).transpose();
  work.bottomRows(count).setIdentity();
  singular_ =
      orthogonalise_rows({work.data(), static_cast<size_t>(work.size())}, inputs_, work.rows());
  const double least = 1e-28 * std::ranges::max(singular_);
  MatrixXd right = qr.colsPermutation() * work.topRows(A.cols());
  for (Index i = 0; i < count; ++i) {
    singular_[i] = singular_[i] > least ? std::sqrt(singular_[i]) : 0;
    right.col(i) *= singular_[i] > 0 ? 1 / singular_[i] : 0;
  }
  right_ = stored(right);
  left_.resize(rows_ * count);
  Eigen::Map<MatrixXd> left(left_.data(), A.rows(), count);
  left.topRows(count) = work.bottomRows(count);
  left.applyOnTheLeft(qr.householderQ());
}

double Readout::best_ridge() const {
  const auto U = view(left_, rows_, singular_.size());
  const auto Y = view(y_, rows_, targets_);
  const MatrixXd projected = U.transpose() * Y;
  const Eigen::ArrayXd squares = view(singular_).array().square();
  const auto count = static_cast<double>(rows_);
  std::pair<double, double> best{INFINITY, 1};
  for (int power = -12; power <= 0; ++power) {
    const double ridge = std::pow(10.0, power);
    const VectorXd kept = squares / (squares + count * ridge);
    VectorXd slack = VectorXd::Constant(U.rows(), 1 - 1 / count);
    for (Index i = 0; i < U.cols(); ++i) slack -= kept[i] * U.col(i).cwiseAbs2();
    const MatrixXd residuals = Y - U * (kept.asDiagonal() * projected);
    const double error = (slack.cwiseInverse().asDiagonal() * residuals).squaredNorm();
    if (error < best.first) best = {error, ridge};
  }
  return best.second;
}

std::vector<double> Readout::solve(double ridge) const {
  VectorXd gains = view(singular_);
  for (double& gain : gains)
    gain = gain > 0 ? gain / (gain * gain + static_cast<double>(rows_) * ridge) : 0;
  const MatrixXd projected =
      view(left_, rows_, singular_.size()).transpose() * view(y_, rows_, targets_);
  const MatrixXd W = view(right_, inputs_, singular_.size()) * (gains.asDiagonal() * projected);
  MatrixXd units(1 + inputs_, targets_);
  units.row(0) = view(target_means_) - W.transpose() * view(means_);
  units.bottomRows(W.rows()) = W;
  return stored(units);
}

std::vector<size_t> Readout::eliminate(size_t first, size_t keep) const {
  constexpr double kRidge = 1e-10;
  const double shift = kRidge * static_cast<double>(rows_);
  // P = (A'A + shift I)^-1, which is 1 / shift in the directions that A lacks.
  const auto V = view(right_, inputs_, singular_.size());
  const VectorXd inverses = (view(singular_).array().square() + shift).inverse();
  MatrixXd P = V * inverses.asDiagonal() * V.transpose();
  if (singular_.size() < inputs_ || std::ranges::min(singular_) == 0) {
    P += (MatrixXd::Identity(P.rows(), P.cols()) - V * V.transpose()) / shift;
  }
  const std::vector<double> units = solve(kRidge);
  MatrixXd W = view(units, 1 + inputs_, targets_).bottomRows(P.rows());

  std::vector<size_t> remaining(inputs_ - first);
  for (size_t i = 0; i < remaining.size(); ++i) remaining[i] = first + i;
  std::vector<size_t> dropped;
  while (remaining.size() > keep) {
    const auto cheapest = std::ranges::min_element(
        remaining, {}, [&](Index j) { return W.row(j).squaredNorm() / std::abs(P(j, j)); });
    const auto j = static_cast<Index>(*cheapest);
    const VectorXd column = P.col(j) / P(j, j);
    W -= column * W.row(j).eval();
    P -= column * P.row(j).eval();
    dropped.push_back(*cheapest - first);
    remaining.erase(cheapest);
  }
  std::ranges::sort(dropped, std::greater{});
  return dropped;
}

}  // namespace growmlp::di
