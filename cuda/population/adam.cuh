#pragma once

#include "engine/activation.hpp"
#include "population/view.cuh"

namespace growmlp::cuda {

template <class Real>
__device__ void join_averages(Real gradient, Real& mean, Real& square) {
  mean = static_cast<Real>(kMeanMemory) * mean + static_cast<Real>(1 - kMeanMemory) * gradient;
  square = static_cast<Real>(kSquareMemory) * square +
           static_cast<Real>(1 - kSquareMemory) * gradient * gradient;
}

/// Turns Adam's averages into directions, for a group of numbers that share a damping.
template <class Real>
class Directions {
 public:
  __device__ Directions(const View<Real>& view, Real mean_square)
      : mean_gain_(static_cast<Real>(view.plan().mean_gain)),
        square_gain_(static_cast<Real>(view.plan().square_gain)),
        floor_(static_cast<Real>(kLeastSquare) +
               static_cast<Real>(view.task.schedule.damping) * mean_square) {}

  /// A NaN stays a NaN.
  __device__ Real operator()(Real mean, Real square) const {
    constexpr auto kMost = static_cast<Real>(kLongestStep);
    const Real step = mean_gain_ * mean / ScalarMath::sqrt(square_gain_ * (square + floor_));
    return step > kMost ? kMost : step < -kMost ? -kMost : step;
  }

 private:
  Real mean_gain_;
  Real square_gain_;
  Real floor_;
};

}  // namespace growmlp::cuda
