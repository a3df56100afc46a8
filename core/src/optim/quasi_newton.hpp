#pragma once

#include <span>
#include <vector>

#include "engine/line_search.hpp"
#include "optim/curvature.hpp"

namespace growmlp {

/// One minimisation that does not own its loop: it asks for a point's value and gradient, and is
/// told them. It allocates nothing after it is made.
class QuasiNewton {
 public:
  struct Options {
    size_t memory = 0;
    size_t evaluations = 200;
    /// Stop once ten steps lower the value by less than this.
    double tolerance = 1e-4;
  };

  QuasiNewton(std::span<const double> start, const Options& options);

  bool running() const { return search_.running() && !point_.empty(); }
  std::span<const double> ask() const { return trial_; }
  /// A value that is not finite shortens the step. At the start, it ends the search.
  void tell(double value, std::span<const double> gradient);
  std::span<const double> best() const { return point_; }
  /// Goes on from the best point with `more` evaluations beside those left, for a function that has
  /// changed slightly. The curvature is kept.
  void resume(size_t more);

 private:
  struct Vectors;

  LineSearch search_;
  Curvature curvature_;
  std::vector<double> point_;
  std::vector<double> gradient_;
  std::vector<double> direction_;
  std::vector<double> trial_;
};

}  // namespace growmlp
