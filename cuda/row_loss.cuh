#pragma once

#include "engine/activation.hpp"
#include "growmlp/backend.hpp"
#include "launch.cuh"

namespace growmlp::cuda {

/// Returns one row's loss, and replaces its coded targets by the loss's weighted derivative by each
/// output. A row's `count` values lie `stride` apart.
template <class Real>
__device__ Real compare_row(Objective objective, const Real* outputs, Real* targets, size_t count,
                            size_t stride, Real weight) {
  const size_t end = count * stride;
  Real loss = 0;
  if (objective != Objective::cross_entropy) {
    for (size_t c = 0; c < end; c += stride) {
      const Real error = outputs[c] - targets[c];
      loss += error * error;
      targets[c] = 2 * weight * error;
    }
    return loss;
  }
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

}  // namespace growmlp::cuda
