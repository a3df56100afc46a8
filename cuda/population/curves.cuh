// The input curves: their look-up in a pass, and their step, which is one block for each.
#pragma once

#include "population/adam.cuh"

namespace growmlp::cuda {

/// The curve's height at x. `position` is its bin, plus how far through it x lies.
template <class Real>
__device__ Real look_up(Cells<Real> bins, const CurvePlace& curve, Real x, Real& position) {
  unsigned bin = curve.first_bin;
  for (unsigned left = curve.bins; left > 1;) {
    const unsigned half = left / 2;
    if (bins(kKnots, bin + half) <= x) bin += half;
    left -= half;
  }
  const Real past = (x - bins(kKnots, bin)) * bins(kInverseWidths, bin);
  const Real through = past < 0 ? 0 : past > 1 ? 1 : past;
  position = static_cast<Real>(bin - curve.first_bin) + through;
  return bins(kHeights, bin) + through * bins(kRises, bin);
}

/// Shares each row's pull between its two knots. Each of a few threads has a column of sums to
/// itself, which needs no atomics and so adds in a fixed order. `room` is the numbers for those.
template <class Real>
__device__ Cells<Real> sum_by_knot(const View<Real>& view, unsigned index, unsigned room) {
  constexpr unsigned kMostLanes = 32;
  const unsigned bins = view.task.curves[index].bins;
  const unsigned lanes = room / (bins + 1) < kMostLanes ? room / (bins + 1) : kMostLanes;
  const Cells<Real> sums{reinterpret_cast<Real*>(shared_memory()) + kPrefixSlots, lanes};
  for (unsigned i = threadIdx.x; i < (bins + 1) * lanes; i += kBlockThreads) sums(0, i) = 0;
  __syncthreads();
  const Cells<Real> pulls = view[view.task.curve_pulls];
  const Cells<Real> positions = view[view.task.positions];
  const unsigned rows = threadIdx.x < lanes ? view.task.batch_rows : 0;
  for (unsigned row = threadIdx.x; row < rows; row += lanes) {
    const Real position = positions(index, row);
    const unsigned bin =
        position < static_cast<Real>(bins) ? static_cast<unsigned>(position) : bins - 1;
    const Real upper = pulls(index, row) * (position - static_cast<Real>(bin));
    sums(bin, threadIdx.x) += pulls(index, row) - upper;
    sums(bin + 1, threadIdx.x) += upper;
  }
  __syncthreads();
  return sums;
}

/// A thread owns a run of knots, and the bins that start at them.
template <class Real>
__device__ void step_curve(const View<Real>& view, unsigned index, unsigned room) {
  const CurvePlace curve = view.task.curves[index];
  const Cells<Real> sums = sum_by_knot(view, index, room);
  const Cells<Real> all = view[view.task.bins];
  const Cells<Real> bins{&all(0, curve.first_bin), all.stride};
  const unsigned run = curve.bins / kBlockThreads + 1;
  const unsigned first = threadIdx.x * run;
  const unsigned end = first + run < curve.bins ? first + run : curve.bins;
  const auto count = static_cast<Real>(curve.bins);
  // How far the mean of the heights moves with a bin's rise.
  const auto lift = [&](unsigned bin) { return static_cast<Real>(curve.bins - bin) / (count + 1); };

  Real own = 0;
  for (unsigned knot = first; knot < first + run && knot <= curve.bins; ++knot) {
    Real sum = 0;
    for (unsigned lane = 0; lane < sums.stride; ++lane) sum += sums(knot, lane);
    own += sums(knot, 0) = sum;
  }
  Prefix<Real> pulls = block_prefix(own);
  Real squares = 0;
  for (unsigned bin = first; bin < end; ++bin) {
    // A rise lifts all later knots.
    pulls.before += sums(bin, 0);
    join_averages(pulls.total - pulls.before - lift(bin) * pulls.total, bins(kRiseMeans, bin),
                  bins(kRiseSquares, bin));
    squares += bins(kRiseSquares, bin);
  }
  const Directions<Real> direction(view, block_prefix(squares).total / count);
  const auto rate = static_cast<Real>(view.plan().rate);
  const auto decay = static_cast<Real>(view.task.schedule.curve_decay);
  const Real push = static_cast<Real>(view.task.schedule.curve_rate) / ScalarMath::sqrt(count);
  Real rises = 0;
  Real lifts = 0;
  for (unsigned bin = first; bin < end; ++bin) {
    Real& rise = bins(kRises, bin);
    rise -=
        rate * (decay * rise + push * direction(bins(kRiseMeans, bin), bins(kRiseSquares, bin)));
    rises += rise;
    lifts += lift(bin) * rise;
  }
  Real height = static_cast<Real>(curve.mean_height) - block_prefix(lifts).total;
  height += block_prefix(rises).before;
  for (unsigned bin = first; bin < end; ++bin) {
    bins(kHeights, bin) = height;
    height += bins(kRises, bin);
  }
}

}  // namespace growmlp::cuda
