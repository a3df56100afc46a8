#pragma once

#include "kernels/math.hpp"
#include "training/layout.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

/// Updates Adam's averages, and replaces the gradient by the direction of the step. Of the `length`
/// numbers, `count` are not padding. `damping` is the share of their mean square that is added to
/// each one's, so that rounding noise is not scaled up into a step.
template <class Real>
[[gnu::noinline]] void adam_direction(Real* gradient, Real* mean, Real* square, size_t length,
                                      size_t count, double damping, const StepPlan& plan) {
  using V = Vector<Real>;
  V total{};
  for (size_t i = 0; i < length; i += kLanes<Real>) {
    const V g = at(gradient + i);
    at(mean + i) = Real{kMeanMemory} * at(mean + i) + Real{1 - kMeanMemory} * g;
    total += at(square + i) =
        Real{kSquareMemory} * at(square + i) + Real{1 - kSquareMemory} * g * g;
  }
  const auto floor = static_cast<Real>(
      damping * sum_of_lanes<Real>(total) / static_cast<double>(count) + kLeastSquare);
  const auto gain = static_cast<Real>(plan.mean_gain / __builtin_sqrt(plan.square_gain));
  for (size_t i = 0; i < length; i += kLanes<Real>) {
    at(gradient + i) = clamp<Real>(
        gain * at(mean + i) * VectorMath<Real>::inverse_sqrt(at(square + i) + floor), kLongestStep);
  }
}

}  // namespace growmlp::cpu::GROWMLP_ISA
