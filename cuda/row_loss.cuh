#pragma once

#include "engine/losses.hpp"
#include "launch.cuh"

namespace growmlp::cuda {

template <class Real, class Formula>
__device__ Real compare_by(Formula formula, const Real* outputs, Real* targets, size_t count,
                           size_t stride, Real weight) {
  const size_t end = count * stride;
  Real loss = 0;
  for (size_t c = 0; c < end; c += stride) {
    loss += formula.template value<ScalarMath>(outputs[c], targets[c]);
    targets[c] = weight * formula.template slope<ScalarMath>(outputs[c], targets[c]);
  }
  return loss;
}

template <class Real>
__device__ Real compare_by(CrossEntropy /*formula*/, const Real* outputs, Real* targets,
                           size_t count, size_t stride, Real weight) {
  const size_t end = count * stride;
  Real loss = 0;
  // A single logit competes with an implied one of zero.
  Real top = count == 1 ? 0 : outputs[0];
  for (size_t c = 0; c < end; c += stride) top = outputs[c] > top ? outputs[c] : top;
  Real total = count == 1 ? ScalarMath::exp(-top) : 0;
  for (size_t c = 0; c < end; c += stride) total += ScalarMath::exp(outputs[c] - top);
  for (size_t c = 0; c < end; c += stride) {
    loss -= targets[c] * outputs[c];
    targets[c] = weight * (ScalarMath::exp(outputs[c] - top) / total - targets[c]);
  }
  return loss + top + static_cast<Real>(log(static_cast<double>(total)));
}

/// Returns one row's loss, and replaces its coded targets by the loss's weighted derivative by each
/// output. A row's `count` values lie `stride` apart.
template <class Real>
__device__ Real compare_row(Objective objective, const Real* outputs, Real* targets, size_t count,
                            size_t stride, Real weight) {
  return with_formula(objective, [=](auto formula) {
    return compare_by(formula, outputs, targets, count, stride, weight);
  });
}

}  // namespace growmlp::cuda
