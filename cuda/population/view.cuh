#pragma once

#include "launch.cuh"
#include "population/job.hpp"

namespace growmlp::cuda {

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

/// What a block works with: one task, at one step.
template <class Real>
struct View {
  Assignment own;
  const Task<Real>& task;
  Real* state;
  Real* scratch;
  unsigned step;

  __device__ explicit View(const Launch<Real>& launch)
      : own(launch.blocks[blockIdx.x]),
        task(launch.round.tasks[own.task]),
        state(task.state),
        scratch(task.scratch),
        step(launch.step) {}

  __device__ Cells<Real> operator[](Matrix matrix) const {
    Real* start = matrix.offset >= Matrix::kState ? state : scratch;
    return {in_global_memory(start + matrix.offset % Matrix::kState), matrix.stride};
  }
  __device__ const StepPlan& plan() const { return in_global_memory(task.plans)[step]; }
  __device__ const LayerPlace& layer(unsigned index) const {
    return in_global_memory(task.layers)[index];
  }
};

/// `block_prefix` needs room for this many numbers at the front of shared memory.
inline constexpr unsigned kPrefixSlots = kBlockThreads + kPartialSums;

template <class Number>
struct Prefix {
  /// Of the threads before this one, and of all.
  Number before;
  Number total;
};

/// Sums of the threads' values, added in a fixed order.
template <class Number>
__device__ Prefix<Number> block_prefix(Number value) {
  constexpr unsigned kGroup = kBlockThreads / kPartialSums;
  auto* values = reinterpret_cast<Number*>(shared_memory());
  Number* groups = values + kBlockThreads;
  values[threadIdx.x] = value;
  __syncthreads();
  const unsigned group = threadIdx.x / kGroup;
  Prefix<Number> sums{};
  for (unsigned i = group * kGroup; i < threadIdx.x; ++i) sums.before += values[i];
  if (threadIdx.x % kGroup == kGroup - 1) groups[group] = sums.before + value;
  __syncthreads();
  for (unsigned i = 0; i < kPartialSums; ++i) {
    if (i == group) sums.before += sums.total;
    sums.total += groups[i];
  }
  return sums;
}

}  // namespace growmlp::cuda
