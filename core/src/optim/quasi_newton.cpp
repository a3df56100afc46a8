#include "optim/quasi_newton.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace growmlp {
namespace {

using Vector = Eigen::Map<Eigen::VectorXd>;
using ConstVector = Eigen::Map<const Eigen::VectorXd>;

Vector view(std::vector<double>& values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}
ConstVector view(std::span<const double> values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

// The weak Wolfe conditions, with their customary constants.
constexpr double kSufficientDecrease = 1e-4;
constexpr double kStillSteep = 0.9;
constexpr size_t kMostBacktracks = 12;

}  // namespace

QuasiNewton::QuasiNewton(std::span<const double> start, const Options& options)
    : options_(options),
      curvature_(start.size(), options.memory),
      point_(start.begin(), start.end()),
      gradient_(start.size()),
      direction_(start.size()),
      trial_(point_),
      running_(options.evaluations > 0 && !start.empty()) {}

void QuasiNewton::resume(size_t more) {
  options_.evaluations = options_.evaluations - evaluations_ + more;
  evaluations_ = steps_ = 0;
  trial_ = point_;
  running_ = options_.evaluations > 0 && !point_.empty();
}

void QuasiNewton::tell(double value, std::span<const double> gradient) {
  const bool first = evaluations_++ == 0;
  const bool finite = std::isfinite(value);
  if (finite && (first || value <= value_ + kSufficientDecrease * step_ * slope_)) {
    accept(value, gradient);
  } else if (!first && ++backtracks_ <= kMostBacktracks) {
    // The least of the parabola through what is known, kept away from both ends.
    const double least = -slope_ * step_ / (2 * (value - value_ - slope_ * step_));
    propose(step_ * (finite ? std::clamp(least, 0.1, 0.5) : 0.1));
  } else if (first || curvature_.empty()) {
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
