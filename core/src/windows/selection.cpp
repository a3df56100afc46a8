#include "windows/selection.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <bitset>

#include "engine/threads.hpp"

namespace growmlp {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

/// So large a ridge keeps a second feature that says the same, which pays on a new person or
/// machine.
constexpr float kChoosingRidge = 0.5F;
constexpr float kReadingRidge = 0.03F;
/// A feature of so many instructions must gain a fifth more than a free one.
constexpr double kDearInstructions = 50'000;
/// And the first of its kind, which brings its code, this much more.
constexpr float kNewCodePrice = 1.05F;

/// Gives each column a mean of 0 and a variance of 1, or makes it all zero.
void standardise_columns(MatrixXf& matrix) {
  for (auto column : matrix.colwise()) {
    const bool varies = column.minCoeff() < column.maxCoeff();
    column.array() -= column.mean();
    column *= varies ? std::sqrt(static_cast<float>(column.size())) / column.norm() : 0;
  }
}

class Selection {
 public:
  Selection(std::span<const WindowFeature> pool,
            const std::vector<std::vector<std::int16_t>>& values, const WindowTargets& targets)
      : pool_(pool),
        targets_(targets),
        x_(targets.folds.size(), pool.size()),
        y_(MatrixXf::Zero(x_.rows(),
                          static_cast<Index>(std::max(targets.numbers.size(),
                                                      std::ranges::max(targets.classes) + 1)))) {
    for (Index k = 0; k < x_.cols(); ++k) std::ranges::copy(values[k], x_.col(k).data());
    for (Index row = 0; row < y_.rows() && targets.numbers.empty(); ++row)
      y_(row, static_cast<Index>(targets.classes[row])) = 1;
    for (size_t c = 0; c < targets.numbers.size(); ++c) {
      // Into float32's range and resolution first.
      const auto [least, most] = std::ranges::minmax(targets.numbers[c]);
      for (Index row = 0; row < y_.rows() && least < most; ++row) {
        y_(row, static_cast<Index>(c)) =
            static_cast<float>((targets.numbers[c][row] / 2 - least / 2) / (most / 2 - least / 2));
      }
    }
    standardise_columns(x_);
    standardise_columns(y_);
  }

  /// On the windows of all other folds. Each step extends the Cholesky factor of their scatter.
  std::vector<size_t> choose(size_t held_out, size_t count) const {
    const VectorXf shares = shares_without(held_out);
    const auto products_with = [&](const auto& column) -> VectorXf {
      return products(shares.cwiseProduct((column.array() - column.dot(shares)).matrix()));
    };
    MatrixXf covariances(x_.cols(), y_.cols());
    for (Index c = 0; c < y_.cols(); ++c) covariances.col(c) = products_with(y_.col(c));
    VectorXf variances(x_.cols());
    VectorXf worths(x_.cols());
    for (Index k = 0; k < x_.cols(); ++k) {
      variances[k] = x_.col(k).cwiseAbs2().dot(shares) - std::pow(x_.col(k).dot(shares), 2.0F);
      worths[k] =
          static_cast<float>(std::pow(1 + instructions_of(pool_[k]) / kDearInstructions, -0.25));
    }
    MatrixXf factor(x_.cols(), count);
    std::vector<size_t> chosen;
    std::bitset<kFeatureKinds.size()> has_code;
    while (chosen.size() < count) {
      const VectorXf gains = worths.array() * covariances.rowwise().squaredNorm().array() /
                             (variances.array().max(0.0F) + kChoosingRidge);
      Index pivot = 0;
      if (!(gains.maxCoeff(&pivot) > 0)) break;
      VectorXf column = products_with(x_.col(pivot));
      for (Index k = 0; k < static_cast<Index>(chosen.size()); ++k)
        column -= factor.col(k) * factor(pivot, k);
      const float root = std::sqrt(std::max(variances[pivot], 0.0F) + kChoosingRidge);
      column /= root;
      const Eigen::RowVectorXf explained = covariances.row(pivot) / root;
      covariances -= column.lazyProduct(explained);
      variances -= column.cwiseAbs2();
      factor.col(static_cast<Index>(chosen.size())) = column;
      chosen.push_back(pivot);
      worths[pivot] = 0;
      const WindowFeature::Kind kind = pool_[pivot].kind;
      for (Index k = 0; k < x_.cols() && !has_code[static_cast<size_t>(kind)]; ++k)
        worths[k] *= pool_[k].kind == kind ? kNewCodePrice : 1;
      has_code.set(static_cast<size_t>(kind));
    }
    return chosen;
  }

  /// The sum over a fold's windows, of mistakes or of squares.
  double held_out_loss(size_t fold, std::span<const size_t> features) const {
    const VectorXf shares = shares_without(fold);
    MatrixXf own(x_.rows(), features.size() + 1);
    for (size_t k = 0; k < features.size(); ++k)
      own.col(static_cast<Index>(k)) = x_.col(static_cast<Index>(features[k]));
    own.rightCols(1).setOnes();
    const MatrixXf weighted = shares.asDiagonal() * own;
    MatrixXf scatter = weighted.transpose().lazyProduct(own);
    scatter.diagonal().array() += kReadingRidge;
    const Eigen::LLT<MatrixXf> factor(scatter);
    MatrixXf answers(y_.rows(), y_.cols());
    for (Index c = 0; c < y_.cols(); ++c) {
      const VectorXf weights = factor.solve(VectorXf(weighted.transpose().lazyProduct(y_.col(c))));
      answers.col(c) = own.lazyProduct(weights);
    }
    double loss = 0;
    for (Index row = 0; row < y_.rows(); ++row) {
      if (targets_.folds[row] != fold) continue;
      Index best = 0;
      answers.row(row).maxCoeff(&best);
      loss += !targets_.numbers.empty() ? (answers.row(row) - y_.row(row)).squaredNorm()
              : static_cast<size_t>(best) == targets_.classes[row] ? 0
                                                                   : 1;
    }
    return loss;
  }

 private:
  VectorXf shares_without(size_t fold) const {
    VectorXf shares(x_.rows());
    for (Index row = 0; row < shares.size(); ++row)
      shares[row] = targets_.folds[row] == fold ? 0 : 1;
    return shares / std::max(shares.sum(), 1.0F);
  }
  VectorXf products(const VectorXf& column) const { return x_.transpose().lazyProduct(column); }

  std::span<const WindowFeature> pool_;
  const WindowTargets& targets_;
  /// Windows x features, and windows x targets or classes.
  MatrixXf x_;
  MatrixXf y_;
};

}  // namespace

FeatureChoice choose_features(std::span<const WindowFeature> pool,
                              const std::vector<std::vector<std::int16_t>>& values,
                              const WindowTargets& targets, size_t count, size_t threads) {
  const Selection selection(pool, values, targets);
  // The last holds nothing out.
  std::vector<std::vector<size_t>> chosen(kWindowFolds + 1);
  parallel_for(threads, chosen.size(), [&](size_t fold, size_t /*thread*/) {
    chosen[fold] = selection.choose(fold, count);
  });
  FeatureChoice choice{chosen.back()};
  const auto windows = static_cast<double>(targets.folds.size());
  for (size_t fold = 0; fold < kWindowFolds; ++fold) {
    choice.honest_error += selection.held_out_loss(fold, chosen[fold]) / windows;
    choice.flattered_error += selection.held_out_loss(fold, chosen.back()) / windows;
  }
  if (!targets.numbers.empty()) {
    choice.honest_error = std::sqrt(choice.honest_error);
    choice.flattered_error = std::sqrt(choice.flattered_error);
  }
  return choice;
}

}  // namespace growmlp
