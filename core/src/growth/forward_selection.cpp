#include "growth/forward_selection.hpp"

#include <Eigen/Core>

#include "engine/tile_reader.hpp"

namespace growmlp {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Sums over a fold's training rows, as shares of their weight.
struct SignalMoments {
  VectorXd means;
  /// Of each signal, and of each with each target, less what the chosen signals explain.
  VectorXd variances;
  MatrixXd covariances;
  /// The targets' variance that is left.
  double left = 0;
  /// How many rows of equal weight would tell as much.
  double rows = 0;
};

/// The weight of a row in a fold's sums.
double share_in(const Fold& fold, double weight, size_t part) {
  return fold.trains_on(part) ? weight / fold.training_weight : 0;
}

std::vector<SignalMoments> moments_of(const RowSource& rows, std::span<const Fold> folds) {
  constexpr size_t kTileRows = 128;
  const auto inputs = static_cast<Index>(rows.inputs());
  const auto targets = static_cast<Index>(rows.targets());
  std::vector<SignalMoments> all(folds.size(),
                                 {VectorXd::Zero(2 * inputs), VectorXd::Zero(2 * inputs),
                                  MatrixXd::Zero(2 * inputs, targets)});
  TileReader tile(rows, kTileRows);
  for (size_t first = 0; first < rows.rows(); first += kTileRows) {
    const auto count = static_cast<Index>(tile.read(first));
    const Eigen::Map<const MatrixXd> read(tile.column(0), kTileRows, inputs + targets + 1);
    for (size_t f = 0; f < folds.size(); ++f) {
      VectorXd shares(count);
      MatrixXd weighted(count, targets);
      for (Index row = 0; row < count; ++row) {
        shares[row] = share_in(folds[f], read(row, inputs + targets), tile.parts()[row]);
        for (Index c = 0; c < targets; ++c) {
          const double target = (read(row, inputs + c) - folds[f].offsets[c]) * folds[f].scales[c];
          weighted(row, c) = shares[row] * target;
          all[f].left += weighted(row, c) * target;
        }
      }
      all[f].rows += shares.squaredNorm();
      for (Index k = 0; k < inputs; ++k) {
        const auto x = read.col(k).head(count);
        all[f].means[2 * k] += x.dot(shares);
        all[f].means[2 * k + 1] += x.cwiseAbs().dot(shares);
        all[f].variances.segment(2 * k, 2).array() += x.cwiseAbs2().dot(shares);
        for (Index c = 0; c < targets; ++c) {
          all[f].covariances(2 * k, c) += x.dot(weighted.col(c));
          all[f].covariances(2 * k + 1, c) += x.cwiseAbs().dot(weighted.col(c));
        }
      }
    }
  }
  for (SignalMoments& own : all) {
    own.variances -= own.means.cwiseAbs2();
    own.rows = 1 / own.rows;
  }
  return all;
}

/// The rise in the criterion from each signal. The ridge keeps rounding from passing for a signal.
VectorXd gains_of(const SignalMoments& moments) {
  constexpr double kRidge = 1e-6;
  return moments.covariances.rowwise().squaredNorm().array() /
         (moments.variances.array().max(0.0) + kRidge);
}

/// Whether the best of so many idle signals would hardly explain this share. For one target, that
/// is the risk inflation criterion of Foster and George (1994).
bool stands_out(double share, double rows, Index signals, Index targets) {
  const double chance = std::log(static_cast<double>(signals));
  const auto others = static_cast<double>(targets - 1);
  return -rows * static_cast<double>(targets) * std::log1p(-std::min(share, 1.0)) >
         2 * chance + others + 2 * std::sqrt(others * chance);
}

}  // namespace

std::vector<std::vector<double>> lone_criteria(const RowSource& rows, std::span<const Fold> folds) {
  std::vector<std::vector<double>> all;
  for (const SignalMoments& moments : moments_of(rows, folds)) {
    const VectorXd gains = gains_of(moments);
    std::vector<double>& own = all.emplace_back();
    for (Index k = 0; k < gains.size(); k += 2) own.push_back(std::max(gains[k], gains[k + 1]));
  }
  return all;
}

std::vector<std::vector<ChosenInput>> select_forward(const RowSource& rows,
                                                     std::span<const Fold> folds,
                                                     size_t most_steps) {
  constexpr double kRounding = 1e-9;
  std::vector<SignalMoments> moments = moments_of(rows, folds);
  const auto signals = static_cast<Index>(2 * rows.inputs());
  MatrixXd values(rows.rows(), rows.inputs());
  MatrixXd shares(rows.rows(), folds.size());
  Index row = 0;
  for_each_row(rows, [&](auto inputs, auto, double weight, size_t part) {
    for (Index k = 0; k < values.cols(); ++k) values(row, k) = inputs[k];
    for (Index f = 0; f < shares.cols(); ++f) shares(row, f) = share_in(folds[f], weight, part);
    ++row;
  });
  std::vector<std::vector<ChosenInput>> chosen(folds.size());
  // The columns of each fold's Cholesky factor of the signals' scatter, with those as pivots.
  std::vector<std::vector<VectorXd>> factors(folds.size());
  for (size_t step = 0; step < most_steps; ++step) {
    std::vector<std::pair<size_t, Index>> pivots;
    MatrixXd weighted(values.rows(), folds.size());
    for (size_t f = 0; f < folds.size(); ++f) {
      Index pivot = 0;
      const double share = gains_of(moments[f]).maxCoeff(&pivot) / moments[f].left;
      if (chosen[f].size() < step || moments[f].left < kRounding ||
          !stands_out(share, moments[f].rows - static_cast<double>(step + 1), signals,
                      moments[f].covariances.cols()))
        continue;
      chosen[f].push_back({static_cast<size_t>(pivot / 2), share});
      auto own = weighted.col(static_cast<Index>(pivots.size()));
      own = values.col(pivot / 2);
      if (pivot % 2 == 1) own = own.cwiseAbs();
      own.array() *= shares.col(static_cast<Index>(f)).array();
      pivots.emplace_back(f, pivot);
    }
    if (pivots.empty()) break;
    // One pass over the rows gives every fold its pivot's column of the scatter.
    MatrixXd scatter(signals, pivots.size());
    for (Index k = 0; k < values.cols(); ++k) {
      for (Index p = 0; p < scatter.cols(); ++p) {
        scatter(2 * k, p) = values.col(k).dot(weighted.col(p));
        scatter(2 * k + 1, p) = values.col(k).cwiseAbs().dot(weighted.col(p));
      }
    }
    for (Index p = 0; p < scatter.cols(); ++p) {
      const auto [f, pivot] = pivots[p];
      SignalMoments& own = moments[f];
      VectorXd column = scatter.col(p) - own.means * own.means[pivot];
      for (const VectorXd& earlier : factors[f]) column -= earlier * earlier[pivot];
      const double root = std::sqrt(std::max(column[pivot], kRounding));
      column /= root;
      const Eigen::RowVectorXd explained = own.covariances.row(pivot) / root;
      own.covariances -= column * explained;
      own.variances -= column.cwiseAbs2();
      own.left -= explained.squaredNorm();
      factors[f].push_back(std::move(column));
    }
  }
  return chosen;
}

}  // namespace growmlp
