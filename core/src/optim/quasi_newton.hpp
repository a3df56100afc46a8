#pragma once

#include <array>
#include <span>
#include <vector>

#include "optim/curvature.hpp"

namespace growmlp {

/// One minimisation that does not own its loop: it asks for a point's value and gradient, and is
/// told them. It allocates nothing after it is made.
class QuasiNewton {
 public:
  struct Options {
    size_t memory = 0;
    size_t evaluations = 200;
    /// Stop once `kWindow` steps lower the value by less than this.
    double tolerance = 1e-4;
  };

  QuasiNewton(std::span<const double> start, const Options& options);

  bool running() const { return running_; }
  std::span<const double> ask() const { return trial_; }
  /// A value that is not finite shortens the step. At the start, it ends the search.
  void tell(double value, std::span<const double> gradient);
  std::span<const double> best() const { return point_; }
  /// Goes on from the best point with `more` evaluations beside those left, for a function that has
  /// changed slightly. The curvature is kept.
  void resume(size_t more);

 private:
  static constexpr size_t kWindow = 10;

  void accept(double value, std::span<const double> gradient);
  void choose_direction();
  void propose(double step);

  Options options_;
  Curvature curvature_;
  std::vector<double> point_;
  std::vector<double> gradient_;
  std::vector<double> direction_;
  std::vector<double> trial_;
  std::array<double, kWindow> recent_{};
  double value_ = 0;
  double slope_ = 0;
  double step_ = 0;
  size_t evaluations_ = 0;
  size_t steps_ = 0;
  size_t backtracks_ = 0;
  bool running_ = true;
};

}  // namespace growmlp
