// Radial basis units are not products of weights and inputs, so they have loops of their own.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels.hpp"

namespace growmlp::cpu {

/// z = -e^s |reads - centre|^2, for a unit {s, centre...}.
template <class Real>
void radial_exponent(const Real* unit, const Real* const* reads, size_t count, Real* z,
                     size_t rows) {
  const Real sharpness = std::exp(unit[0]);
  std::fill_n(z, rows, Real{0});
  for (size_t k = 0; k < count; ++k) {
    const Real centre = unit[1 + k];
    const Real* read = reads[k];
#pragma omp simd
    for (size_t r = 0; r < rows; ++r) z[r] -= sharpness * (read[r] - centre) * (read[r] - centre);
  }
}

/// Adds the gradient of a unit, given the loss's derivative by its z.
template <class Real>
void add_radial_gradient(const Real* unit, const Real* const* reads, size_t count,
                         const Real* delta, size_t rows, double* gradient) {
  const double sharpness = std::exp(unit[0]);
  for (size_t k = 0; k < count; ++k) {
    const Real centre = unit[1 + k];
    const Real* read = reads[k];
    Real first = 0;
    Real second = 0;
#pragma omp simd reduction(+ : first, second)
    for (size_t r = 0; r < rows; ++r) {
      const Real gap = read[r] - centre;
      first += delta[r] * gap;
      second += delta[r] * gap * gap;
    }
    gradient[0] -= sharpness * second;
    gradient[1 + k] += 2 * sharpness * first;
  }
}

/// Adds a unit's pull on the k-th signal that it reads.
template <class Real>
void add_radial_pull(const Real* unit, size_t k, const Real* read, const Real* delta, Real* pull,
                     size_t rows) {
  const Real factor = -2 * std::exp(unit[0]);
  const Real centre = unit[1 + k];
#pragma omp simd
  for (size_t r = 0; r < rows; ++r) pull[r] += factor * delta[r] * (read[r] - centre);
}

}  // namespace growmlp::cpu
