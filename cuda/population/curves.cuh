// The stages of the input curves. A thread owns a segment of bins and reads every row of the batch,
// which needs no atomics, and so adds in a fixed order.
#pragma once

#include "engine/activation.hpp"
#include "population/optimiser.cuh"

namespace growmlp::cuda {

/// The rows of the segments' sums.
enum SegmentSum : std::uint8_t { kSquaresSum, kRisesSum, kLiftsSum };

template <class Real>
__device__ Real saturated(Real x) {
  return x < 0 ? 0 : x > 1 ? 1 : x;
}

/// The curve's height at x. `position` is its bin, plus how far through it x lies.
template <class Real>
__device__ Real look_up(Cells<Real> bins, const CurvePlace& curve, Real x, Real& position) {
  unsigned bin = curve.first_bin;
  for (unsigned left = curve.bins; left > 1;) {
    const unsigned half = left / 2;
    if (bins(kKnots, bin + half) <= x) bin += half;
    left -= half;
  }
  const Real through = saturated((x - bins(kKnots, bin)) * bins(kInverseWidths, bin));
  position = static_cast<Real>(bin - curve.first_bin) + through;
  return bins(kHeights, bin) + through * bins(kRises, bin);
}

template <class Real>
struct Segment {
  unsigned curve_index;
  CurvePlace curve;
  /// Its first bin, among all curves' and within its own.
  unsigned start;
  unsigned own_start;

  __device__ Segment(const Task<Real>& task, unsigned index)
      : curve_index(task.segment_curves[index]),
        curve(task.curves[curve_index]),
        start(index * kSegmentBins),
        own_start(start - curve.first_bin) {}

  __device__ bool has(unsigned bin) const {
    return bin < kSegmentBins && own_start + bin < curve.bins;
  }
  /// How far the mean of the heights moves with a bin's rise.
  __device__ Real lift(unsigned bin) const {
    return static_cast<Real>(curve.bins - own_start - bin) / static_cast<Real>(curve.bins + 1);
  }
  /// The total over the segments that hold the curve's first `bins` bins.
  __device__ Real total(Cells<Real> sums, SegmentSum which, unsigned bins) const {
    Real sum = 0;
    for (unsigned bin = 0; bin < bins; bin += kSegmentBins)
      sum += sums(which, (curve.first_bin + bin) / kSegmentBins);
    return sum;
  }
};

template <class Real>
__device__ void average_rises(const View<Real>& view, const Stage& stage) {
  const Cells<Real> pulls = view[stage.a];
  const Cells<Real> positions = view[stage.b];
  for_each_index(stage.rows, [&](unsigned index) {
    const Segment<Real> segment(view.task, index);
    Real sums[kSegmentBins]{};
    Real total = 0;
    for (unsigned row = 0; row < stage.columns; ++row) {
      const Real pull = pulls(segment.curve_index, row);
      const Real past = positions(segment.curve_index, row) - static_cast<Real>(segment.own_start);
      total += pull;
      for (unsigned bin = 0; bin < kSegmentBins; ++bin)
        sums[bin] += pull * saturated(past - static_cast<Real>(bin));
    }
    const Cells<Real> bins = view[stage.d];
    Real squares = 0;
    for (unsigned bin = 0; bin < kSegmentBins; ++bin) {
      if (!segment.has(bin)) continue;
      Real& square = bins(kRiseSquares, segment.start + bin);
      join_averages(sums[bin] - segment.lift(bin) * total, bins(kRiseMeans, segment.start + bin),
                    square);
      squares += square;
    }
    view[stage.c](kSquaresSum, index) = squares;
  });
}

template <class Real>
__device__ void step_rises(const View<Real>& view, const Stage& stage) {
  const Cells<Real> sums = view[stage.c];
  const Cells<Real> bins = view[stage.d];
  const auto rate = static_cast<Real>(view.plan().rate);
  const auto decay = static_cast<Real>(view.task.schedule.curve_decay);
  for_each_index(stage.rows, [&](unsigned index) {
    const Segment<Real> segment(view.task, index);
    const auto count = static_cast<Real>(segment.curve.bins);
    const Directions<Real> direction(view,
                                     segment.total(sums, kSquaresSum, segment.curve.bins) / count);
    const Real push = static_cast<Real>(view.task.schedule.curve_rate) / ScalarMath::sqrt(count);
    Real rises = 0;
    Real lifts = 0;
    GROWMLP_KEEP_LOOP
    for (unsigned bin = 0; segment.has(bin); ++bin) {
      const unsigned place = segment.start + bin;
      Real& rise = bins(kRises, place);
      rise -= rate *
              (decay * rise + push * direction(bins(kRiseMeans, place), bins(kRiseSquares, place)));
      rises += rise;
      lifts += segment.lift(bin) * rise;
    }
    sums(kRisesSum, index) = rises;
    sums(kLiftsSum, index) = lifts;
  });
}

template <class Real>
__device__ void add_up_heights(const View<Real>& view, const Stage& stage) {
  const Cells<Real> sums = view[stage.c];
  const Cells<Real> bins = view[stage.d];
  for_each_index(stage.rows, [&](unsigned index) {
    const Segment<Real> segment(view.task, index);
    Real height = static_cast<Real>(segment.curve.mean_height) -
                  segment.total(sums, kLiftsSum, segment.curve.bins) +
                  segment.total(sums, kRisesSum, segment.own_start);
    for (unsigned bin = 0; segment.has(bin); ++bin) {
      bins(kHeights, segment.start + bin) = height;
      height += bins(kRises, segment.start + bin);
    }
  });
}

}  // namespace growmlp::cuda
