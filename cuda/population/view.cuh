#pragma once

#include "launch.cuh"
#include "population/stage.hpp"

namespace growmlp::cuda {

/// The front of shared memory is for `block_sum`.
inline constexpr unsigned kSumSlots = kTrainingThreads + kPartialSums;

/// Four neighbours in a row, which the GPU moves in one instruction if they are float32.
template <class Real>
struct alignas(16) Quad {
  Real values[4];

  __device__ Real& operator[](unsigned index) { return values[index]; }
  __device__ Real operator[](unsigned index) const { return values[index]; }
};

/// A matrix, once its memory is known.
template <class Real>
struct Cells {
  Real* first;
  unsigned stride;

  // A matrix has fewer than 2^31 numbers, and a GPU multiplies 32 bits faster.
  // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result)
  __device__ Real& operator()(unsigned row, unsigned column) const {
    return first[row * stride + column];
  }
  __device__ Quad<Real>& quad(unsigned row, unsigned column) const {
    return reinterpret_cast<Quad<Real>&>((*this)(row, column));
  }
};

/// What a stage works with: one task, at one step of a launch.
template <class Real>
struct View {
  const Task<Real>& task;
  const Round<Real>& round;
  unsigned step;

  __device__ Cells<Real> operator[](Matrix matrix) const {
    Real* shared = reinterpret_cast<Real*>(shared_memory()) + kSumSlots;
    Real* start = matrix.offset >= Matrix::kState   ? task.state
                  : matrix.offset < task.shared_end ? shared
                                                    : task.scratch;
    return {start + matrix.offset % Matrix::kState, matrix.stride};
  }
  __device__ const StepPlan& plan() const { return task.plans[step]; }
  /// The row at this place in the step's batch. It may be past the last row only in prediction.
  __device__ size_t row(unsigned place) const {
    const size_t index = size_t{step} * task.batch_rows + place;
    return task.rows != nullptr ? task.rows[index] : task.first_row + index;
  }
};

/// Calls body(index) for each index, shared among the threads of all the task's blocks.
template <class Body>
__device__ void for_each_index(unsigned count, const Body& body) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    body(i);
}

/// Calls body(row, first column) for each four of the stage's columns.
template <class Body>
__device__ void for_each_quad(const Stage& stage, const Body& body) {
  const unsigned across = quads_in(stage.columns);
  for_each_index(stage.rows * across, [&](unsigned i) { body(i / across, i % across * 4); });
}

}  // namespace growmlp::cuda
