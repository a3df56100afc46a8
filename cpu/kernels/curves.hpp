// Piecewise-linear input curves: their values for a tile, their gradient, and their step.
#pragma once

#include "kernels/adam.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

template <class Real>
using Indices = typename Format<Real>::Bits;

/// The longest table that permutations read sooner than single loads do. A gather instruction is
/// slower than both on most processors.
template <class Real>
inline constexpr size_t kLongestPermuted = sizeof(Real) > sizeof(float) ? 0
                                           : kVectorBytes == 64         ? 512
                                           : kVectorBytes == 32         ? 32
                                                                        : 0;

/// table[index] in each lane. The table must be readable for 32 numbers past its `size`.
template <class Real>
[[gnu::always_inline]] inline Vector<Real> look_up([[maybe_unused]] const Real* table,
                                                   [[maybe_unused]] size_t size,
                                                   [[maybe_unused]] Indices<Real> index) {
  Vector<Real> found{};
#ifdef __AVX2__
  if constexpr (kLongestPermuted < Real >> 0) {
#ifdef __AVX512F__
    constexpr std::uint32_t kRun = 32;
    const auto pick = [&](size_t first) -> Vector<Real> {
      return _mm512_permutex2var_ps(unaligned(table + first), reinterpret_cast<__m512i>(index),
                                    unaligned(table + first + 16));
    };
#else
    constexpr std::uint32_t kRun = 8;
    const auto pick = [&](size_t first) -> Vector<Real> {
      return _mm256_permutevar8x32_ps(unaligned(table + first), reinterpret_cast<__m256i>(index));
    };
#endif
    found = pick(0);
    for (std::uint32_t first = kRun; first < size; first += kRun)
      found = index >= first ? pick(first) : found;
  }
#endif
  return found;
}

/// Bins are held in columns of reals, and only ever copied as bytes.
template <class Real>
[[gnu::always_inline]] inline size_t bin_at(const Real* place) {
  typename Format<Real>::Word bin = 0;
  __builtin_memcpy(&bin, place, sizeof bin);
  return bin;
}

/// Writes each row's bin, by a search whose first levels take a vector of rows at a time.
template <class Real>
void find_bins(const CurveGroup<Real>& group, const Real* input, Real* bins) {
  const size_t leaves = size_t{1} << group.levels;
  const size_t permuted =
      least(leaves, kLongestPermuted<Real> == 0 ? 1 : 2 * kLongestPermuted<Real>);
  // The searches of several vectors overlap.
  constexpr size_t kAtOnce = 4;
  for (size_t first = 0; first < kBatchTile; first += kAtOnce * kLanes<Real>) {
    Indices<Real> bin[kAtOnce] = {};
    for (size_t nodes = 1; nodes < permuted; nodes *= 2) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kAtOnce; ++v) {
        const auto beyond =
            at(input + first + v * kLanes<Real>) >= look_up(group.tree + nodes, nodes, bin[v]);
        bin[v] = 2 * bin[v] - reinterpret_cast<Indices<Real>>(beyond);
      }
    }
    __builtin_memcpy(bins + first, bin, sizeof bin);
  }
  for (size_t nodes = permuted; nodes < leaves; nodes *= 2) {
    const Real* const level = group.tree + nodes;
#pragma GCC unroll 4
    for (size_t r = 0; r < kBatchTile; ++r) {
      const size_t bin = bin_at(bins + r);
      const typename Format<Real>::Word next = 2 * bin + (input[r] >= level[bin] ? 1 : 0);
      __builtin_memcpy(bins + r, &next, sizeof next);
    }
  }
}

/// Calls use(first row, first table's numbers, second table's) for each vector of a tile's bins.
template <class Real, class Use>
[[gnu::always_inline]] inline void look_up_both(const Real* first, const Real* second, size_t size,
                                                const Real* bins, const Use& use) {
  for (size_t r = 0; r < kBatchTile; r += kLanes<Real>) {
    Vector<Real> a{};
    Vector<Real> b{};
    if (size <= kLongestPermuted<Real>) {
      Indices<Real> index;
      __builtin_memcpy(&index, bins + r, sizeof index);
      a = look_up(first, size, index);
      b = look_up(second, size, index);
    } else {
      [&]<size_t... Lane>(std::index_sequence<Lane...>) {
        a = Vector<Real>{first[bin_at(bins + r + Lane)]...};
        b = Vector<Real>{second[bin_at(bins + r + Lane)]...};
      }
      (std::make_index_sequence<kLanes<Real>>{});
    }
    use(r, a, b);
  }
}

/// Writes a column of `values` for each of the group's curves, and where each row lies.
template <class Real>
[[gnu::noinline]] void evaluate_curves(const CurveGroup<Real> group, const Real* input,
                                       Real* values, Real* bins, Real* along) {
  using V = Vector<Real>;
  find_bins(group, input, bins);
  look_up_both(group.left_knots, group.inverse_widths, group.bins, bins,
               [&](size_t r, V knot, V inverse_width) {
                 at(along + r) =
                     clamp<Real>((at(input + r) - knot) * inverse_width - Real{0.5}, 0.5) +
                     Real{0.5};
               });
  for (size_t c = 0; c < group.count; ++c, values += kBatchTile) {
    look_up_both(
        group.curves[c].left_heights, group.curves[c].rises, group.bins, bins,
        [&](size_t r, V height, V rise) { at(values + r) = height + at(along + r) * rise; });
  }
}

/// Adds a column of `pulls` for each of the group's curves into its bins.
template <class Real>
[[gnu::noinline]] void add_curve_pulls(const CurveGroup<Real> group, const Real* pulls,
                                       const Real* bins, const Real* along) {
  for (size_t c = 0; c < group.count; ++c, pulls += kBatchTile) {
    Real* const sums = group.curves[c].pulls;
    Real* const sums_along = group.curves[c].pulls_along;
#pragma GCC unroll 4
    for (size_t r = 0; r < kBatchTile; ++r) {
      const size_t bin = bin_at(bins + r);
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
