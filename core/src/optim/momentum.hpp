#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace growmlp {

/// Gradient descent with momentum, with the ask and tell of QuasiNewton.
class Momentum {
 public:
  struct Options {
    std::size_t evaluations;
    double rate;
    double momentum;
  };

  Momentum(std::span<const double> start, const Options& options)
      : options_(options),
        point_(start.begin(), start.end()),
        velocity_(start.size()),
        best_(point_) {}

  bool running() const { return options_.evaluations > 0; }
  std::span<const double> ask() const { return point_; }
  std::span<const double> best() const { return best_; }

  void tell(double value, std::span<const double> gradient) {
    options_.evaluations = std::isfinite(value) ? options_.evaluations - 1 : 0;
    if (value < least_) {
      least_ = value;
      best_ = point_;
    }
    for (std::size_t i = 0; i < point_.size(); ++i) {
      velocity_[i] = options_.momentum * velocity_[i] - options_.rate * gradient[i];
      point_[i] += velocity_[i];
    }
  }

 private:
  Options options_;
  std::vector<double> point_;
  std::vector<double> velocity_;
  std::vector<double> best_;
  double least_ = INFINITY;
};

}  // namespace growmlp
