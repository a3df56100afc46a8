// The decisions of a quasi-Newton search, written once for the host and the GPU.
#pragma once

#include <algorithm>
#include <array>

#include "engine/activation.hpp"
#include "growmlp/backend.hpp"

namespace growmlp {

/// A pair whose step and change of gradient have a smaller cosine shows no usable curvature.
inline constexpr double kLeastPairCosine = 1e-10;

/// Float32 sums need a larger ridge under the criterion.
inline Penalties penalties_for(const Request& request, Penalties penalties) {
  if (request.precision == Precision::mixed && request.objective == Objective::criterion)
    penalties.ridge = std::max(penalties.ridge, kLeastMixedRidge);
  return penalties;
}

/// It holds only scalars. `Vectors` holds the best point, the trial point, their gradients, the
/// direction and the curvature, and has these functions:
///
///   trial_slope()   the trial's gradient along the direction
///   learn(step)     takes in the curvature between the best point and the trial
///   accept()        makes the trial the best point
///   aim()           sets the direction to -H g, and returns the slope along it
///   propose(step)   moves the trial this far from the best point
///   has_curvature(), forget()
class LineSearch {
 public:
  LineSearch() = default;
  LineSearch(size_t evaluations, double tolerance)
      : tolerance_(tolerance), budget_(evaluations), running_(evaluations > 0) {}

  GROWMLP_ANYWHERE bool running() const { return running_; }
  size_t evaluations_left() const { return running_ ? budget_ - evaluations_ : 0; }

  /// Starts again from the best point, with `more` evaluations beside those left.
  void resume(size_t more) {
    budget_ = budget_ - evaluations_ + more;
    evaluations_ = steps_ = 0;
    running_ = budget_ > 0;
  }

  /// Takes the trial's value. One that is not finite shortens the step, or ends a new search.
  template <class Vectors>
  GROWMLP_ANYWHERE void tell(double value, Vectors& vectors) {
    const bool first = evaluations_++ == 0;
    const bool finite = std::abs(value) < INFINITY;
    if (finite && (first || value <= value_ + kSufficientDecrease * step_ * slope_)) {
      accept(value, vectors);
    } else if (!first && ++backtracks_ <= kMostBacktracks) {
      // The least of the parabola through what is known, kept away from both ends.
      const double least = -slope_ * step_ / (2 * (value - value_ - slope_ * step_));
      step_ *= finite ? std::min(std::max(least, 0.1), 0.5) : 0.1;
    } else if (first || !vectors.has_curvature()) {
      running_ = false;
    } else {
      vectors.forget();
      choose_direction(vectors);
    }
    if (evaluations_ >= budget_) running_ = false;
    if (running_) vectors.propose(step_);
  }

 private:
  // The weak Wolfe conditions, with their customary constants.
  static constexpr double kSufficientDecrease = 1e-4;
  static constexpr double kStillSteep = 0.9;
  static constexpr size_t kMostBacktracks = 12;
  static constexpr size_t kWindow = 10;

  template <class Vectors>
  GROWMLP_ANYWHERE void accept(double value, Vectors& vectors) {
    const bool first = evaluations_ == 1;
    const double slope = first ? 0 : vectors.trial_slope();
    const bool go_on = !first && backtracks_ == 0 && slope < kStillSteep * slope_;
    if (!first && !go_on) vectors.learn(step_);
    vectors.accept();
    value_ = value;
    if (go_on) {
      // The point is kept, and the same line is followed further, to where it curves.
      slope_ = slope;
      step_ *= 2;
      return;
    }
    double& earlier = recent_[steps_ % kWindow];
    if (steps_++ >= kWindow && earlier - value < tolerance_) running_ = false;
    earlier = value;
    choose_direction(vectors);
  }

  template <class Vectors>
  GROWMLP_ANYWHERE void choose_direction(Vectors& vectors) {
    backtracks_ = 0;
    while (!((slope_ = vectors.aim()) < 0) && vectors.has_curvature()) vectors.forget();
    if (!(slope_ < 0)) running_ = false;
    // With no curvature to go by, move a tenth of a typical weight.
    step_ = vectors.has_curvature() ? 1 : 0.1 / std::sqrt(-slope_);
  }

  double tolerance_ = 0;
  std::array<double, kWindow> recent_{};
  double value_ = 0;
  double slope_ = 0;
  double step_ = 0;
  size_t budget_ = 0;
  size_t evaluations_ = 0;
  size_t steps_ = 0;
  size_t backtracks_ = 0;
  bool running_ = false;
};

}  // namespace growmlp
