#pragma once

#include "population/stage.hpp"

namespace growmlp::cuda {

/// Fills each task's rows and plans for the round's steps.
template <class Real>
void draw_batches(const Stream& stream, const Round<Real>& round, size_t tasks);

/// How many numbers of a task's scratch fit in shared memory, if so many tasks run at once.
template <class Real>
size_t shared_room(const Stream& stream, size_t tasks);

/// One launch for all the round's steps, with a block for each task.
template <class Real>
void run_fused(const Stream& stream, const Round<Real>& round, size_t tasks, size_t shared_end);

/// Runs one stage that is not a product, of one step, with many blocks for each task.
template <class Real>
void run_stage(const Stream& stream, const Round<Real>& round, size_t tasks, const Stage& stage,
               unsigned step);

/// For tasks that share a program and a step, and whose state and scratch are evenly spaced: takes
/// them through the round together, with products by cuBLAS and bases by cuSOLVER.
/// `tasks` and `stages` are the host's copies.
template <class Real>
void run_wide(const Stream& stream, const Round<Real>& round, std::span<const Task<Real>> tasks,
              std::span<const Stage> stages, Buffer& systems);

}  // namespace growmlp::cuda
