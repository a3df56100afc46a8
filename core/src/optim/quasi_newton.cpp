#include "optim/quasi_newton.hpp"

#include <Eigen/Core>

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

}  // namespace

struct QuasiNewton::Vectors {
  QuasiNewton& own;
  std::span<const double> trial_gradient;

  double trial_slope() const { return view(trial_gradient).dot(view(own.direction_)); }
  void learn(double step) {
    view(own.direction_) *= step;
    view(own.gradient_) = view(trial_gradient) - view(own.gradient_);
    own.curvature_.learn(own.direction_, own.gradient_);
  }
  void accept() {
    own.point_.swap(own.trial_);
    view(own.gradient_) = view(trial_gradient);
  }
  double aim() {
    view(own.direction_) = -view(own.gradient_);
    own.curvature_.apply(own.direction_);
    return view(own.direction_).dot(view(own.gradient_));
  }
  void propose(double step) { view(own.trial_) = view(own.point_) + step * view(own.direction_); }
  bool has_curvature() const { return !own.curvature_.empty(); }
  void forget() { own.curvature_.forget(); }
};

QuasiNewton::QuasiNewton(std::span<const double> start, const Options& options)
    : search_(options.evaluations, options.tolerance),
      curvature_(start.size(), options.memory),
      point_(start.begin(), start.end()),
      gradient_(start.size()),
      direction_(start.size()),
      trial_(point_) {}

void QuasiNewton::resume(size_t more) {
  search_.resume(more);
  trial_ = point_;
}

void QuasiNewton::tell(double value, std::span<const double> gradient) {
  Vectors vectors{*this, gradient};
  search_.tell(value, vectors);
}

}  // namespace growmlp
