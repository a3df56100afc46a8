// Piecewise-linear input curves: their values for a tile, their gradient, and their step.
#pragma once

#include "kernels/adam.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

template <class Real>
using Indices = typename Format<Real>::Bits;

/// table[index] in each lane. The table must be readable for 32 numbers past its `size`.
template <class Real>
[[gnu::always_inline]] inline Vector<Real> look_up(const Real* table, [[maybe_unused]] size_t size,
                                                   Indices<Real> index) {
#if defined(__AVX512F__)
  // A permutation picks among 32 numbers in one cycle, where a gather takes ten or more.
  if constexpr (sizeof(Real) == sizeof(float)) {
    const auto pick = [&](size_t first) -> Vector<Real> {
      return _mm512_permutex2var_ps(unaligned(table + first), reinterpret_cast<__m512i>(index),
                                    unaligned(table + first + 16));
    };
    Vector<Real> found = pick(0);
    for (std::uint32_t first = 32; first < size; first += 32)
      found = index >= first ? pick(first) : found;
    return found;
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(Real) == sizeof(float)) {
    const auto lanes = reinterpret_cast<__m256i>(index);
    return size <= 8 ? _mm256_permutevar8x32_ps(unaligned(table), lanes)
                     : _mm256_i32gather_ps(table, lanes, sizeof(float));
  }
#endif
  Vector<Real> found{};
  for (size_t lane = 0; lane < kLanes<Real>; ++lane) found[lane] = table[index[lane]];
  return found;
}

/// Writes a column of `values` for each of the group's curves, and where each row lies. `bins`
/// holds integers, in memory that is only ever copied as bytes.
template <class Real>
void evaluate_curves(const CurveGroup<Real> group, const Real* input, Real* values, Real* bins,
                     Real* along) {
  using V = Vector<Real>;
  // The searches of several vectors overlap.
  constexpr size_t kAtOnce = 4;
  for (size_t first = 0; first < kBatchTile; first += kAtOnce * kLanes<Real>) {
    Indices<Real> bin[kAtOnce] = {};
    for (size_t nodes = 1; nodes < size_t{1} << group.levels; nodes *= 2) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kAtOnce; ++v) {
        const V x = at(input + first + v * kLanes<Real>);
        const auto beyond = x >= look_up(group.tree + nodes, nodes, bin[v]);
        bin[v] = 2 * bin[v] - reinterpret_cast<Indices<Real>>(beyond);
      }
    }
    for (size_t v = 0; v < kAtOnce; ++v) {
      const size_t r = first + v * kLanes<Real>;
      const V past = at(input + r) - look_up(group.left_knots, group.bins, bin[v]);
      const V share =
          clamp<Real>(past * look_up(group.inverse_widths, group.bins, bin[v]) - Real{0.5}, 0.5) +
          Real{0.5};
      __builtin_memcpy(bins + r, &bin[v], sizeof(V));
      at(along + r) = share;
      for (size_t c = 0; c < group.count; ++c) {
        const TrainedCurve<Real>& curve = group.curves[c];
        at(values + c * kBatchTile + r) = look_up(curve.left_heights, group.bins, bin[v]) +
                                          share * look_up(curve.rises, group.bins, bin[v]);
      }
    }
  }
}

/// Adds a column of `pulls` for each of the group's curves into its bins.
template <class Real>
void add_curve_pulls(const CurveGroup<Real> group, const Real* pulls, const Real* bins,
                     const Real* along) {
  for (size_t c = 0; c < group.count; ++c, pulls += kBatchTile) {
    Real* const sums = group.curves[c].pulls;
    Real* const sums_along = group.curves[c].pulls_along;
#pragma GCC unroll 4
    for (size_t r = 0; r < kBatchTile; ++r) {
      typename Format<Real>::Word bin = 0;
      __builtin_memcpy(&bin, bins + r, sizeof bin);
      const Real pull = pulls[r];
      const Real pull_along = pull * along[r];
      sums[bin] += pull;
      sums_along[bin] += pull_along;
    }
  }
}

/// Each lane plus all those before it.
template <class V, size_t Shift = 1, size_t... Lane>
[[gnu::always_inline]] inline V running_sums(V x, std::index_sequence<Lane...> lanes) {
  if constexpr (Shift >= sizeof...(Lane)) {
    return x;
  } else {
    const V shifted =
        __builtin_shufflevector(x, V{}, (Lane >= Shift ? Lane - Shift : sizeof...(Lane))...);
    return running_sums<V, 2 * Shift>(x + shifted, lanes);
  }
}

/// It is the rises that are trained, so one step moves all the heights to one side of a bin. That
/// lets every row teach every bin, and a decay pulls the curve flat.
template <class Real>
void step_curve(const CurveGroup<Real>& group, const TrainedCurve<Real>& curve,
                const Schedule& schedule, const StepPlan& plan) {
  using V = Vector<Real>;
  constexpr std::make_index_sequence<kLanes<Real>> kAll{};
  const size_t bins = group.bins;
  V all{};
  for (size_t b = 0; b < bins; b += kLanes<Real>) all += at(curve.pulls + b);
  const Real total = sum_of_lanes<Real>(all);
  Real* const gradient = curve.pulls_along;
  Real right = total;
  for (size_t b = 0; b < bins; b += kLanes<Real>) {
    const V shares = at(group.shares_right + b);
    const V to_the_right = right - running_sums(at(curve.pulls + b), kAll);
    right = to_the_right[kLanes<Real> - 1];
    at(gradient + b) = shares > 0 ? at(gradient + b) + to_the_right - total * shares : V{};
  }
  adam_direction(gradient, curve.mean, curve.square, bins, bins, schedule.damping, plan);
  const auto kept = static_cast<Real>(1 - plan.rate * schedule.curve_decay);
  const auto rate = static_cast<Real>(plan.rate * schedule.curve_rate /
                                      __builtin_sqrt(static_cast<double>(bins)));
  V lift{};
  for (size_t b = 0; b < bins; b += kLanes<Real>) {
    at(curve.rises + b) = at(curve.rises + b) * kept - rate * at(gradient + b);
    lift += at(curve.rises + b) * at(group.shares_right + b);
    at(curve.pulls + b) = at(curve.pulls_along + b) = V{};
  }
  Real height = curve.mean_height - sum_of_lanes<Real>(lift);
  for (size_t b = 0; b < bins; b += kLanes<Real>) {
    const V right_heights = height + running_sums(at(curve.rises + b), kAll);
    height = right_heights[kLanes<Real> - 1];
    at(curve.left_heights + b) = right_heights - at(curve.rises + b);
  }
}

}  // namespace growmlp::cpu::GROWMLP_ISA
