#pragma once

#include "population/job.hpp"

namespace growmlp::cuda {

/// The blocks that a multiprocessor should hold at once, which bounds their registers.
template <class Real>
inline constexpr unsigned kResidentBlocks = sizeof(Real) == sizeof(float) ? 3 : 2;
/// The places of a shuffle that one block tries.
inline constexpr unsigned kStretchPlaces = 1024;

template <class Number>
constexpr size_t doubles_for(size_t count) {
  return divide_up(count * sizeof(Number), sizeof(double));
}

template <class Real>
void pack_rows(const Stream& stream, const ResidentRows& rows, Real* packed);

/// Fills each task's rows and plans for the round's steps. It is quickest if so many stretches hold
/// enough rows. `counts` has room for that many for each task.
template <class Real>
void draw_batches(const Stream& stream, const Round<Real>& round, size_t tasks, size_t stretches,
                  unsigned* counts);

/// Each starts so many blocks: of the phase `pass`, of `orthonormalise`, or of any other.
template <class Real>
void run_passes(const Stream& stream, const Launch<Real>& what, size_t blocks);
template <class Real>
void run_bases(const Stream& stream, const Launch<Real>& what, size_t blocks, unsigned longest);
template <class Real>
void run_jobs(const Stream& stream, const Launch<Real>& what, size_t blocks, size_t most_knots);

}  // namespace growmlp::cuda
