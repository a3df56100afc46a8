#pragma once

#include "kernels/math.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

template <class Real, class Formula>
void compare_by(Formula formula, const Comparison<Real>& job) {
  const Comparison<Real> local = job;  // Stores through the columns cannot change a copy.
  for (size_t c = 0; c < local.count; ++c) {
    const auto offset = static_cast<Real>(local.offsets == nullptr ? 0 : local.offsets[c]);
    const auto scale = static_cast<Real>(local.scales == nullptr ? 1 : local.scales[c]);
    for (size_t r = 0; r < local.rows; r += kLanes<Real>) {
      const size_t cell = c * local.stride + r;
      const Vector<Real> output = at(local.outputs + cell);
      const Vector<Real> target = (at(local.targets + cell) - offset) * scale;
      const auto slope = formula.template slope<VectorMath<Real>>(output, target);
      at(local.losses + r) = (c == 0 ? Vector<Real>{} : at(local.losses + r)) +
                             formula.template value<VectorMath<Real>>(output, target);
      at(local.pulls + cell) = slope * at(local.row_weights + r);
    }
  }
}

template <class Real>
void compare_by(CrossEntropy /*formula*/, const Comparison<Real>& job) {
  using V = Vector<Real>;
  const Comparison<Real> local = job;
  // A single logit competes with an implied one of zero.
  const bool binary = local.count == 1;
  const size_t end = local.count * local.stride;
  for (size_t r = 0; r < local.rows; r += kLanes<Real>) {
    V top = binary ? V{} : at(local.outputs + r);
    for (size_t cell = r; cell < end; cell += local.stride) {
      const V logit = at(local.outputs + cell);
      top = logit > top ? logit : top;
    }
    V total = binary ? VectorMath<Real>::exp(-top) : V{};
    V loss = top;
    for (size_t cell = r; cell < end; cell += local.stride) {
      const V logit = at(local.outputs + cell);
      at(local.pulls + cell) = VectorMath<Real>::exp(logit - top);
      total += at(local.pulls + cell);
      loss -= logit * at(local.targets + cell);
    }
    const V share = 1 / total;
    const V weight = at(local.row_weights + r);
    for (size_t cell = r; cell < end; cell += local.stride) {
      at(local.pulls + cell) = (at(local.pulls + cell) * share - at(local.targets + cell)) * weight;
    }
    at(local.losses + r) = loss + VectorMath<Real>::log(total);
  }
}

template <class Real>
void compare_rows(Objective objective, const Comparison<Real>& job) {
  with_formula(objective, [&](auto formula) { compare_by(formula, job); });
}

}  // namespace growmlp::cpu::GROWMLP_ISA
