#include "features/level_effects.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <numeric>

namespace growmlp {
namespace {

/// A term's sums of slopes and curvatures by level, as if it had no effects yet.
struct LevelSums {
  std::vector<double> slopes;
  std::vector<double> curvatures;
  /// Of a regression's residuals, and its number of rows.
  double squares = 0;
  double rows = 0;

  /// The noise's variance, once effects under this ridge have explained their part.
  double noise(double ridge) const {
    double left = squares;
    for (size_t level = 0; level < slopes.size(); ++level)
      left -= slopes[level] * slopes[level] / (curvatures[level] + ridge);
    return std::max(left, 1e-14 * squares) / rows;
  }

  /// Twice the logarithm of the marginal likelihood, but for a constant.
  double evidence(double ridge, bool logistic) const {
    double sum = logistic ? 0 : -rows * std::log(noise(ridge));
    for (size_t level = 0; level < slopes.size(); ++level) {
      if (logistic) sum += slopes[level] * slopes[level] / (curvatures[level] + ridge);
      sum -= std::log1p(curvatures[level] / ridge);
    }
    return sum;
  }

  /// Climbs from the last one, in steps of a factor.
  double likeliest_ridge(double ridge, bool logistic) const {
    // A class that a level never has would otherwise ask for infinite log-odds.
    const double least = logistic ? 0.05 : 1e-8;
    const double most = 100 * std::ranges::max(curvatures);
    double best = evidence(ridge, logistic);
    for (const double factor : {1.6, 1 / 1.6}) {
      while (factor > 1 ? ridge < most : ridge > least) {
        const double own = evidence(ridge * factor, logistic);
        if (!(own > best)) break;
        best = own;
        ridge *= factor;
      }
    }
    return ridge;
  }
};

class Backfitting {
 public:
  Backfitting(std::span<const float> targets, std::span<const float> weights,
              std::vector<double> offsets, bool logistic)
      : targets_(targets), weights_(weights), outputs_(std::move(offsets)), logistic_(logistic) {}

  void centre() {
    double slopes = 0;
    double curvatures = 0;
    for (size_t row = 0; row < outputs_.size(); ++row) {
      const double answer = answer_for(row);
      slopes += weights_[row] * (targets_[row] - answer);
      curvatures += weights_[row] * curvature_at(answer);
    }
    const double step = curvatures > 0 ? limited(slopes / curvatures) : 0;
    for (double& output : outputs_) output += step;
  }

  /// One Newton step on a term's effects.
  void update(const LevelTerm& term, LevelEffects& own, double& ridge) {
    const LevelSums sums = sums_without(term, own.effects);
    if (!(sums.squares > 0)) return;
    ridge = sums.likeliest_ridge(ridge, logistic_);
    const double noise = logistic_ ? 1 : sums.noise(ridge);
    std::vector<double> steps(term.levels);
    for (size_t level = 0; level < term.levels; ++level) {
      double& effect = own.effects[level];
      effect += steps[level] =
          limited(sums.slopes[level] / (sums.curvatures[level] + ridge) - effect);
      own.worths[level] = effect * effect * sums.curvatures[level] / noise;
    }
    for (size_t row = 0; row < outputs_.size(); ++row)
      outputs_[row] += steps[term.codes[row]] * factor(term, row);
  }

  std::vector<double> residuals() const {
    std::vector<double> all(outputs_.size());
    for (size_t row = 0; row < all.size(); ++row) all[row] = targets_[row] - answer_for(row);
    return all;
  }

 private:
  static double factor(const LevelTerm& term, size_t row) {
    return term.factors.empty() ? 1 : term.factors[row];
  }
  double answer_for(size_t row) const {
    return logistic_ ? 1 / (1 + std::exp(static_cast<float>(-outputs_[row]))) : outputs_[row];
  }
  double curvature_at(double answer) const { return logistic_ ? answer * (1 - answer) : 1; }
  /// Far from the best log-odds, a Newton step overshoots.
  double limited(double step) const { return logistic_ ? std::clamp(step, -1.5, 1.5) : step; }

  LevelSums sums_without(const LevelTerm& term, std::span<const double> effects) const {
    LevelSums sums{std::vector<double>(term.levels), std::vector<double>(term.levels)};
    for (size_t row = 0; row < outputs_.size(); ++row) {
      if (weights_[row] == 0) continue;
      const std::uint32_t level = term.codes[row];
      const double x = factor(term, row);
      const double answer = answer_for(row);
      const double curvature = curvature_at(answer);
      const double residual = targets_[row] - answer + curvature * effects[level] * x;
      sums.slopes[level] += weights_[row] * residual * x;
      sums.curvatures[level] += weights_[row] * curvature * x * x;
      sums.squares += weights_[row] * residual * residual;
      ++sums.rows;
    }
    return sums;
  }

  std::span<const float> targets_;
  std::span<const float> weights_;
  std::vector<double> outputs_;
  bool logistic_;
};

}  // namespace

AdditiveFit fit_level_effects(std::span<const LevelTerm> terms, std::span<const float> targets,
                              std::span<const float> weights, std::vector<double> offsets,
                              bool logistic) {
  constexpr size_t kMostSweeps = 7;
  Backfitting model(targets, weights, std::move(offsets), logistic);
  AdditiveFit fit;
  for (const LevelTerm& term : terms)
    fit.terms.push_back({std::vector<double>(term.levels), std::vector<double>(term.levels)});
  std::vector<double> ridges(terms.size(), 1);
  for (size_t k = 0; k < 3 && logistic; ++k) model.centre();
  for (size_t sweep = 0; sweep < std::min(kMostSweeps, 2 * terms.size() + (logistic ? 3 : 0));
       ++sweep) {
    model.centre();
    for (size_t t = 0; t < terms.size(); ++t) model.update(terms[t], fit.terms[t], ridges[t]);
  }
  fit.residuals = model.residuals();
  return fit;
}

std::vector<std::vector<double>> varying_slopes(const LevelTerm& term,
                                                std::span<const std::vector<float>> inputs,
                                                std::span<const double> residuals, size_t most) {
  using Eigen::Index;
  const auto width = static_cast<Index>(inputs.size());
  std::vector<std::uint32_t> order(residuals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return term.codes[row]; });
  // Two halves of a level's rows each give its slopes. Their noise is independent, so the mean
  // product of the two holds only what is real.
  std::vector<std::array<Eigen::VectorXd, 2>> halves;
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && term.codes[order[end]] == term.codes[order[first]]) ++end;
    if (end - first < 4) continue;
    auto& own = halves.emplace_back();
    own.fill(Eigen::VectorXd::Zero(width));
    for (size_t i = first; i < end; ++i) {
      for (Index k = 0; k < width; ++k) own[i % 2][k] += residuals[order[i]] * inputs[k][order[i]];
    }
    for (Eigen::VectorXd& half : own) half /= std::sqrt(static_cast<double>(end - first));
  }
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(width, width);
  for (const auto& [a, b] : halves) {
    for (Index k = 0; k < width; ++k) products.col(k) += a * b[k] + b * a[k];
  }
  std::vector<std::vector<double>> directions;
  while (directions.size() < std::min(most, inputs.size())) {
    // The shift makes the greatest eigenvalue the dominant one.
    const double shift = products.norm();
    Eigen::VectorXd direction = products.diagonal().cwiseMax(0.0).array() + 1e-3 * shift;
    for (size_t step = 0; step < 60; ++step)
      direction = (products.lazyProduct(direction) + shift * direction).normalized();
    double sum = 0;
    double squares = 0;
    for (const auto& [a, b] : halves) {
      const double own = a.dot(direction) * b.dot(direction);
      sum += own;
      squares += own * own;
    }
    // Noise alone reaches the root of twice the width.
    if (!(sum > (1.5 + std::sqrt(2.0 * static_cast<double>(width))) * std::sqrt(squares))) break;
    directions.emplace_back(direction.begin(), direction.end());
    for (Index k = 0; k < width; ++k) products.col(k) -= 2 * sum * direction[k] * direction;
  }
  return directions;
}

}  // namespace growmlp
