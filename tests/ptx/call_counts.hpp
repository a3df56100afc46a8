#pragma once

#include "emulator.hpp"
#include "growmlp/fit.hpp"

namespace growmlp::test {

/// What a fit asks of a GPU.
struct FitCounts {
  /// A step takes a whole population on, whatever its size.
  size_t minibatch_steps = 0;
  size_t search_steps = 0;
  /// Of each launch of minibatch training.
  std::vector<size_t> training_blocks;
  /// Multiply-adds of all members' forward passes.
  double forward_work = 0;
  /// Over the steps, the reads of memory that wait for one another in the longest member.
  double dependent_reads = 0;
  /// Measured on one thread: all but the arithmetic that the device would do.
  double host_seconds = 0;
  emulator::Counts device;
  /// Over the calls in which no member starts, ends or is pruned.
  size_t quiet_member_calls = 0;
  size_t quiet_bytes = 0;

  size_t steps() const { return minibatch_steps + search_steps; }
  size_t median_blocks() const;
  /// A model of an H100, which docs/cuda.md gives. It has never been checked against one.
  double estimated_device_seconds() const;
};

/// Each call goes to the CUDA back end, whose kernels are counted and not run, and to `cpu`, whose
/// results steer the fit.
FitCounts count_calls(const Table& table, FitOptions options);

}  // namespace growmlp::test
