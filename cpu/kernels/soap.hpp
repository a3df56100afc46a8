// One layer's step by SOAP (Vyas and others, 2024): Adam in the eigenvectors of G G' and G'G, for
// gradients G. Power iteration finds them, so no eigensolver is needed.
#pragma once

#include "kernels/adam.hpp"
#include "kernels/product.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

template <class Real>
class Soap {
 public:
  Soap(const TrainedLayer<Real>& layer, const TrainingScratch<Real>& scratch)
      : layer_(layer),
        length_(layer.reads * layer.stride),
        first_(scratch.matrices[0]),
        second_(scratch.matrices[1]),
        third_(scratch.matrices[2]) {}

  void step(const Schedule& schedule, const StepPlan& plan) {
    if (layer_.mask != nullptr) {
      for (size_t i = 0; i < length_; i += kLanes<Real>)
        at(layer_.gradient + i) *= at(layer_.mask + i);
    }
    if (plan.observes) observe();
    for (size_t i = 0; i < plan.power_iterations; ++i) {
      turn(layer_.read_basis);
      turn(layer_.unit_basis);
    }
    rotate(layer_.read_basis.rows, layer_.unit_basis.columns);
    adam_direction(layer_.gradient, layer_.mean, layer_.square, length_,
                   layer_.reads * layer_.units, schedule.damping, plan);
    rotate(layer_.read_basis.columns, layer_.unit_basis.rows);
    descend(static_cast<Real>(plan.rate), static_cast<Real>(1 - plan.rate * schedule.decay));
  }

 private:
  using V = Vector<Real>;

  void observe() {
    const Real* g = layer_.gradient;
    const size_t stride = layer_.stride;
    for (size_t i = 0; i < length_; i += kLanes<Real>)
      at(layer_.fisher + i) = Real{kScatterMemory} * at(layer_.fisher + i) + at(g + i) * at(g + i);
    if (const Basis<Real>& basis = layer_.read_basis; basis.size > 0) {
      fade(basis);
      transpose(g, stride, layer_.reads, layer_.units, first_, basis.stride);
      product<Real>({basis.size, layer_.units, basis.size, g, stride, 1, first_, basis.stride,
                     basis.scatter, basis.stride, Then::add});
    }
    if (const Basis<Real>& basis = layer_.unit_basis; basis.size > 0) {
      fade(basis);
      product<Real>({basis.size, layer_.reads, basis.size, g, 1, stride, g, stride, basis.scatter,
                     basis.stride, Then::add});
    }
  }

  static void fade(const Basis<Real>& basis) {
    for (size_t i = 0; i < basis.size * basis.stride; i += kLanes<Real>)
      at(basis.scatter + i) *= Real{kScatterMemory};
  }

  /// to = by times from, where all but `by` have the layer's shape.
  void from_left(const Real* by, const Real* from, Real* to) const {
    product<Real>({layer_.reads, layer_.reads, layer_.stride, by, layer_.read_basis.stride, 1, from,
                   layer_.stride, to, layer_.stride});
  }
  void from_right(const Real* by, const Real* from, Real* to) const {
    product<Real>({layer_.reads, layer_.units, layer_.stride, from, layer_.stride, 1, by,
                   layer_.unit_basis.stride, to, layer_.stride});
  }
  void copy(const Real* from, Real* to) const {
    __builtin_memcpy(to, from, length_ * sizeof(Real));
  }

  void rotate(const Real* left, const Real* right) {
    if (left == nullptr && right == nullptr) return;
    left != nullptr ? from_left(left, layer_.gradient, first_) : copy(layer_.gradient, first_);
    right != nullptr ? from_right(right, first_, layer_.gradient) : copy(first_, layer_.gradient);
  }

  /// One power iteration, which takes Adam's averages along into the new basis.
  void turn(const Basis<Real>& basis) {
    const size_t n = basis.size;
    const size_t stride = basis.stride;
    Real trace = 0;
    for (size_t i = 0; i < n; ++i) trace += basis.scatter[i * stride + i];
    if (!(trace > Real{kLeastSquare})) return;
    product<Real>({n, n, stride, basis.rows, stride, 1, basis.scatter, stride, first_, stride});
    for (size_t i = 0; i < n * stride; i += kLanes<Real>)
      at(basis.rows + i) = at(first_ + i) * (1 / trace) + Real{kScatterRidge} * at(basis.rows + i);
    orthonormalise(basis);
    // The cosines between each new vector and each old one.
    product<Real>({n, n, stride, basis.rows, stride, 1, basis.columns, stride, second_, stride});
    transpose(basis.rows, stride, n, stride, basis.columns, stride);
    const bool left = &basis == &layer_.read_basis;
    Real* cosines = left ? second_ : third_;
    if (!left) {
      __builtin_memset(second_ + n * stride, 0, (stride - n) * stride * sizeof(Real));
      transpose(second_, stride, stride, n, cosines, stride);
    }
    const auto carry = [&](Real* averages) {
      left ? from_left(cosines, averages, first_) : from_right(cosines, averages, first_);
      copy(first_, averages);
    };
    carry(layer_.mean);
    for (size_t i = 0; i < n * stride; i += kLanes<Real>) at(cosines + i) *= at(cosines + i);
    carry(layer_.square);
  }

  /// Modified Gram-Schmidt on the rows.
  static void orthonormalise(const Basis<Real>& basis) {
    const size_t stride = basis.stride;
    const auto dot = [stride](const Real* a, const Real* b) {
      V sum{};
      for (size_t k = 0; k < stride; k += kLanes<Real>) sum += at(a + k) * at(b + k);
      return sum_of_lanes<Real>(sum);
    };
    Real* const end = basis.rows + basis.size * stride;
    for (Real* row = basis.rows; row < end; row += stride) {
      const auto to_unit = static_cast<Real>(1 / __builtin_sqrt(dot(row, row) + kLeastSquare));
      for (size_t k = 0; k < stride; k += kLanes<Real>) at(row + k) *= to_unit;
      for (Real* later = row + stride; later < end; later += stride) {
        const Real shared = dot(row, later);
        for (size_t k = 0; k < stride; k += kLanes<Real>) at(later + k) -= shared * at(row + k);
      }
    }
  }

  void descend(Real rate, Real kept) {
    Real* const weights = layer_.weights;
    const Real* const direction = layer_.gradient;
    const Real* const mask = layer_.mask;
    const size_t biases = layer_.stride;
    for (size_t i = 0; i < length_; i += kLanes<Real>) {
      const V moved = at(weights + i) * (i < biases ? 1 : kept) - rate * at(direction + i);
      at(weights + i) = mask == nullptr ? moved : moved * at(mask + i);
    }
  }

  const TrainedLayer<Real>& layer_;
  size_t length_;
  Real* first_;
  Real* second_;
  Real* third_;
};

}  // namespace growmlp::cpu::GROWMLP_ISA
