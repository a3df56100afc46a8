#pragma once

#include "kernels/math.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

inline constexpr size_t kVectors = 4;

template <class Real>
void finish(Activation activation, Real* columns, const Real* states, size_t count, size_t rows) {
  if (activation == Activation::linear) return;
  constexpr size_t kLast = kActivationNames.size() - 1;
  with_constant<0, kLast>(static_cast<size_t>(activation), [=](auto constant) {
    constexpr auto kActivation = static_cast<Activation>(decltype(constant)::kValue);
    for (size_t first = 0; first < count * kStride<Real>; first += kStride<Real>) {
      // Four at a time, for the compiler to interleave: one alone is a chain of 60 cycles.
      for (size_t r = first; r < first + rows; r += kVectors * kLanes<Real>) {
        Vector<Real> values[kVectors];
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v) {
          const size_t cell = r + v * kLanes<Real>;
          values[v] = states == nullptr
                          ? activate<VectorMath<Real>>(kActivation, at(columns + cell))
                          : at(columns + cell) *
                                slope_from<VectorMath<Real>>(kActivation, at(states + cell));
        }
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v) at(columns + r + v * kLanes<Real>) = values[v];
      }
    }
  });
}

/// Sums `Units` outputs, four vectors of rows at a time, in registers.
/// The commonest finish, tanh's slope at `tanh_states`, is applied before they leave them.
template <class Real, size_t Units>
void combine_units(const Combination<Real> job, const Real* weights, Real* outputs,
                   const Real* tanh_states) {
  const size_t stride = job.weight_stride;
  for (size_t r = 0; r < job.rows; r += kVectors * kLanes<Real>) {
    Vector<Real> sums[Units][kVectors] = {};
    for (size_t k = 0; k < job.input_count; ++k) {
      const Real* input = job.inputs[k] + r;
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        const Vector<Real> value = at(input + v * kLanes<Real>);
#pragma GCC unroll 8
        for (size_t u = 0; u < Units; ++u) sums[u][v] += value * weights[u * stride + k];
      }
    }
#pragma GCC unroll 8
    for (size_t u = 0; u < Units; ++u) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        const size_t cell = u * kStride<Real> + r + v * kLanes<Real>;
        if (tanh_states != nullptr)
          sums[u][v] *= slope<VectorMath<Real>>(Activation::tanh, at(tanh_states + cell));
        at(outputs + cell) = sums[u][v];
      }
    }
  }
}

template <class Real>
void combine(const Combination<Real>& job) {
  constexpr size_t kUnits = kRegisters == 32 ? kBlockRows : 3;
  for (size_t unit = 0; unit < job.output_count; unit += kUnits) {
    const size_t count = least(kUnits, job.output_count - unit);
    Real* outputs = job.outputs + unit * kStride<Real>;
    const Real* states = job.states == nullptr ? nullptr : job.states + unit * kStride<Real>;
    const Real* tanh_states = job.activation == Activation::tanh ? states : nullptr;
    with_constant<1, kUnits>(count, [&](auto units) {
      combine_units<Real, decltype(units)::kValue>(job, job.weights + unit * job.weight_stride,
                                                   outputs, tanh_states);
    });
    if (tanh_states == nullptr) finish(job.activation, outputs, states, count, job.rows);
  }
}

template <class Real>
void multiply(const Real* a, const Real* b, Real* product, size_t rows) {
  for (size_t r = 0; r < rows; r += kLanes<Real>) at(product + r) = at(a + r) * at(b + r);
}

}  // namespace growmlp::cpu::GROWMLP_ISA
