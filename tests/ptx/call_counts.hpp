#pragma once

#include "emulator.hpp"
#include "growmlp/fit.hpp"

namespace growmlp::test {

/// What a fit asks of a GPU.
struct FitCounts {
  /// A step takes a whole population on, whatever its size.
  size_t minibatch_steps = 0;
  size_t search_steps = 0;
  size_t member_steps = 0;
  size_t most_members = 0;
  /// Multiply-adds of the forward passes: of each call's longest member, and of all.
  double longest_work = 0;
  double all_work = 0;
  size_t loaded_rows = 0;
  emulator::Counts device;
  /// Over the calls in which no member starts, ends or is pruned.
  size_t quiet_member_calls = 0;
  size_t quiet_bytes = 0;

  size_t steps() const { return minibatch_steps + search_steps; }
};

/// Each call goes to the CUDA back end, whose kernels are counted and not run, and to `cpu`, whose
/// results steer the fit.
FitCounts count_calls(const Table& table, FitOptions options);

}  // namespace growmlp::test
