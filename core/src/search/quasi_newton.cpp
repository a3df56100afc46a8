#include "search/quasi_newton.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace growmlp {
namespace {

using Vector = Eigen::Map<Eigen::VectorXd>;
using ConstVector = Eigen::Map<const Eigen::VectorXd>;

Vector view(double* values, size_t size) { return {values, static_cast<Eigen::Index>(size)}; }
Vector view(std::vector<double>& values) { return view(values.data(), values.size()); }
ConstVector view(std::span<const double> values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

// The weak Wolfe conditions, with their customary constants.
constexpr double kSufficientDecrease = 1e-4;
constexpr double kStillSteep = 0.9;
constexpr size_t kMostBacktracks = 12;

}  // namespace

Curvature::Curvature(size_t size, size_t memory)
    : size_(size),
      memory_(memory),
      store_(size * (memory == 0 ? size : 2 * memory)),
      inverse_sy_(memory),
      scratch_(std::max(size, memory)) {}

void Curvature::learn(std::span<const double> s, std::span<const double> y) {
  const double sy = view(s).dot(view(y));
  const double yy = view(y).squaredNorm();
  if (!(sy > 1e-10 * std::sqrt(yy * view(s).squaredNorm()))) return;
  scale_ = sy / yy;
  if (memory_ > 0) {
    const size_t slot = pairs_++ % memory_;
    std::ranges::copy(s, &store_[2 * slot * size_]);
    std::ranges::copy(y, &store_[(2 * slot + 1) * size_]);
    inverse_sy_[slot] = 1 / sy;
    return;
  }
  const auto n = static_cast<Eigen::Index>(size_);
  Eigen::Map<Eigen::MatrixXd> H(store_.data(), n, n);
  if (pairs_++ == 0) H = Eigen::MatrixXd::Identity(n, n) * scale_;
  // H += us' + su', with u = ((1 + y'Hy / s'y) s / 2 - Hy) / s'y. Only the lower triangle is kept.
  Vector u = view(scratch_.data(), size_);
  u.noalias() = H.selfadjointView<Eigen::Lower>() * view(y);
  const double yHy = u.dot(view(y));
  u = ((1 + yHy / sy) / 2 * view(s) - u) / sy;
  H.selfadjointView<Eigen::Lower>().rankUpdate(u, view(s));
}

void Curvature::apply(std::span<double> vector) {
  if (empty()) return;
  Vector q = view(vector.data(), size_);
  if (memory_ == 0) {
    const Eigen::Map<const Eigen::MatrixXd> H(store_.data(), q.size(), q.size());
    Vector product = view(scratch_.data(), size_);
    product.noalias() = H.selfadjointView<Eigen::Lower>() * q;
    q = product;
    return;
  }
  const auto s = [&](size_t slot) { return view(&store_[2 * slot * size_], size_); };
  const auto y = [&](size_t slot) { return view(&store_[(2 * slot + 1) * size_], size_); };
  const size_t oldest = pairs_ - std::min(pairs_, memory_);
  for (size_t pair = pairs_; pair-- > oldest;) {
    const size_t slot = pair % memory_;
    scratch_[slot] = inverse_sy_[slot] * s(slot).dot(q);
    q -= scratch_[slot] * y(slot);
  }
  q *= scale_;
  for (size_t pair = oldest; pair < pairs_; ++pair) {
    const size_t slot = pair % memory_;
    q += (scratch_[slot] - inverse_sy_[slot] * y(slot).dot(q)) * s(slot);
  }
}

QuasiNewton::QuasiNewton(std::span<const double> start, const Options& options)
    : options_(options),
      curvature_(start.size(), options.memory),
      point_(start.begin(), start.end()),
      gradient_(start.size()),
      direction_(start.size()),
      trial_(point_),
      running_(options.evaluations > 0 && !start.empty()) {}

void QuasiNewton::tell(double value, std::span<const double> gradient) {
  const bool first = evaluations_++ == 0;
  const bool finite = std::isfinite(value);
  if (finite && (first || value <= value_ + kSufficientDecrease * step_ * slope_)) {
    accept(value, gradient);
  } else if (!first && ++backtracks_ <= kMostBacktracks) {
    // The least of the parabola through what is known, kept away from both ends.
    const double least = -slope_ * step_ / (2 * (value - value_ - slope_ * step_));
    propose(step_ * (finite ? std::clamp(least, 0.1, 0.5) : 0.1));
  } else if (curvature_.empty()) {
    running_ = false;
  } else {
    curvature_.forget();
    choose_direction();
  }
  if (evaluations_ >= options_.evaluations) running_ = false;
}

void QuasiNewton::accept(double value, std::span<const double> gradient) {
  const double slope = view(gradient).dot(view(direction_));
  const bool first = evaluations_ == 1;
  const bool go_on = !first && backtracks_ == 0 && slope < kStillSteep * slope_;
  if (!first && !go_on) {
    view(direction_) *= step_;
    view(gradient_) = view(gradient) - view(gradient_);
    curvature_.learn(direction_, gradient_);
  }
  point_.swap(trial_);
  view(gradient_) = view(gradient);
  value_ = value;
  if (go_on) {
    // The point is kept, and the same line is followed further, to where it curves.
    slope_ = slope;
    propose(2 * step_);
    return;
  }
  double& earlier = recent_[steps_ % kWindow];
  if (steps_++ >= kWindow && earlier - value < options_.tolerance) running_ = false;
  earlier = value;
  choose_direction();
}

void QuasiNewton::choose_direction() {
  backtracks_ = 0;
  view(direction_) = -view(gradient_);
  curvature_.apply(direction_);
  slope_ = view(direction_).dot(view(gradient_));
  if (!(slope_ < 0) && !curvature_.empty()) {
    curvature_.forget();
    view(direction_) = -view(gradient_);
    slope_ = -view(gradient_).squaredNorm();
  }
  if (!(slope_ < 0)) running_ = false;
  // With no curvature to go by, move a tenth of a typical weight.
  propose(curvature_.empty() ? 0.1 / std::sqrt(-slope_) : 1);
}

void QuasiNewton::propose(double step) {
  step_ = step;
  view(trial_) = view(point_) + step * view(direction_);
}

}  // namespace growmlp
