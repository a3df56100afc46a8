// The kernels that run stages.
#include <algorithm>

#include "population/curves.cuh"
#include "population/kernels.hpp"
#include "population/product.cuh"
#include "row_loss.cuh"

namespace growmlp::cuda {
namespace {

template <class Real>
__device__ void load_tile(const View<Real>& view, const Stage& stage) {
  const Task<Real>& task = view.task;
  const ResidentRows& rows = view.round.rows;
  const unsigned signals = task.curve_count + rows.inputs;
  for_each_index(stage.rows * stage.columns, [&](unsigned i) {
    const unsigned line = i / stage.columns;
    const unsigned place = i % stage.columns;
    const size_t row = std::min(view.row(stage.inner + place), rows.count - 1);
    const bool is_curve = line < task.curve_count;
    const bool taught = task.teacher != nullptr && line >= signals && line + 1 < stage.rows;
    const unsigned column = is_curve ? task.curves[line].input : line - task.curve_count;
    auto value = static_cast<Real>(taught ? task.teacher[row * rows.targets + (line - signals)]
                                          : rows.columns.line(0, column)[row]);
    if (is_curve) {
      Real position = 0;
      value = look_up(view[stage.d], task.curves[line], value, position);
      if (stage.c.exists()) view[stage.c](line, place) = position;
    }
    (line < signals ? view[stage.a](line, place) : view[stage.b](line - signals, place)) = value;
  });
}

template <class Real>
__device__ void compare_tile(const View<Real>& view, const Stage& stage) {
  const Cells<Real> targets = view[stage.b];
  for_each_index(stage.columns, [&](unsigned place) {
    const Real weight = targets(stage.rows, place);
    view[stage.c](0, place) +=
        weight * compare_row(view.task.objective, &view[stage.a](0, place), &targets(0, place),
                             stage.rows, targets.stride, weight);
  });
}

template <class Real>
__device__ void store_tile(const View<Real>& view, const Stage& stage) {
  for_each_index(stage.rows * stage.columns, [&](unsigned i) {
    const unsigned place = i / stage.rows;
    const size_t row = view.row(stage.inner + place);
    if (row < view.round.rows.count)
      view.task.outputs[row * stage.rows + i % stage.rows] = view[stage.a](i % stage.rows, place);
  });
}

template <class Real>
__device__ void add_up_loss(const View<Real>& view, const Stage& stage) {
  for_each_index(1, [&](unsigned /*only*/) {
    double total = view.round.first_step == 0 ? 0 : *view.task.loss;
    for (unsigned place = 0; place < stage.columns; ++place) total += view[stage.a](0, place);
    *view.task.loss = total;
  });
}

/// The stages that any number of blocks can share.
template <class Real>
__device__ void run_spread(const View<Real>& view, const Stage& stage) {
  switch (stage.operation) {
    case Operation::finish:
      return for_each_quad(stage, [&](unsigned row, unsigned column) {
        finish_quad(stage, view[stage.a].quad(row, column), view[stage.c].quad(row, column));
      });
    case Operation::fill:
      return for_each_index(stage.columns, [&](unsigned column) {
        view[stage.a](0, column) = static_cast<Real>(stage.inner);
      });
    case Operation::load: return load_tile(view, stage);
    case Operation::compare: return compare_tile(view, stage);
    case Operation::store_outputs: return store_tile(view, stage);
    case Operation::store_loss: return add_up_loss(view, stage);
    case Operation::scale_gradient: return scale_gradient(view, stage);
    case Operation::mask_gradient: return mask_gradient(view, stage);
    case Operation::average: return average(view, stage);
    case Operation::direct: return direct(view, stage);
    case Operation::step_weights: return step_weights(view, stage);
    case Operation::step_scales: return step_scales(view, stage);
    case Operation::fold: return multiply_entries(view, stage, stage.b, true);
    case Operation::square: return multiply_entries(view, stage, stage.a, false);
    case Operation::ridge: return ridge(view, stage);
    case Operation::average_rises: return average_rises(view, stage);
    case Operation::step_rises: return step_rises(view, stage);
    case Operation::add_up_heights: return add_up_heights(view, stage);
    default: return;
  }
}

template <class Real>
__device__ void run_in_block(const View<Real>& view, const Stage& stage) {
  using enum Operation;
  switch (stage.operation) {
    case product: return multiply<product>(view, stage);
    case product_of_transposed: return multiply<product_of_transposed>(view, stage);
    case product_with_transposed: return multiply<product_with_transposed>(view, stage);
    case orthonormalise: return cuda::orthonormalise(view, stage);
    default: return run_spread(view, stage);
  }
}

/// In float32, two blocks share a multiprocessor.
template <class Real>
__global__ void __launch_bounds__(kTrainingThreads, sizeof(Real) == sizeof(float) ? 2 : 1)
    train_in_block(Round<Real> round) {
  const Task<Real>& task = round.tasks[blockIdx.z];
  const unsigned steps = round.steps_of(task);
  if (steps == 0) return;
  for (unsigned next = 0, step = 0; next < task.ends.closing;) {
    const Stage stage = task.stages[next++];
    if (stage.is_condition()) {
      next += stage.skips(task.plans[step]);
    } else {
      run_in_block(View<Real>{task, round, step}, stage);
      __syncthreads();
    }
    if (next == task.ends.step && ++step < steps) next = task.ends.opening;
  }
}

template <class Real>
__global__ void __launch_bounds__(kTrainingThreads, 1)
    train_stage(Round<Real> round, Stage stage, unsigned step) {
  run_spread(View<Real>{round.tasks[blockIdx.z], round, step}, stage);
}

template <class Real>
size_t shared_doubles(size_t shared_end) {
  return divide_up((kSumSlots + shared_end) * sizeof(Real), sizeof(double));
}

}  // namespace

template <class Real>
size_t shared_room(const Stream& stream, size_t tasks) {
  // The system keeps this much for each block.
  constexpr size_t kReservedBytes = 1024;
  const bool crowded = tasks > stream.multiprocessors() && sizeof(Real) == sizeof(float);
  const size_t bytes = crowded ? stream.shared_bytes() / 2 - kReservedBytes : stream.shared_bytes();
  return bytes / sizeof(Real) - kSumSlots;
}

template <class Real>
void run_fused(const Stream& stream, const Round<Real>& round, size_t tasks, size_t shared_end) {
  launch(stream, {kTrainingThreads, 1, tasks, shared_doubles<Real>(shared_end), kTrainingThreads},
         train_in_block<Real>, round);
}

template <class Real>
void run_stage(const Stream& stream, const Round<Real>& round, size_t tasks, const Stage& stage,
               unsigned step) {
  const size_t threads = std::min<size_t>(size_t{stage.rows} * quads_in(stage.columns),
                                          size_t{kMostStageBlocks} * kTrainingThreads);
  const size_t shared = stage.operation == Operation::average ? shared_doubles<Real>(0) : 0;
  launch(stream, {threads, 1, tasks, shared, kTrainingThreads}, train_stage<Real>, round, stage,
         step);
}

template size_t shared_room<double>(const Stream&, size_t);
template size_t shared_room<float>(const Stream&, size_t);
template void run_fused(const Stream&, const Round<double>&, size_t, size_t);
template void run_fused(const Stream&, const Round<float>&, size_t, size_t);
template void run_stage(const Stream&, const Round<double>&, size_t, const Stage&, unsigned);
template void run_stage(const Stream&, const Round<float>&, size_t, const Stage&, unsigned);

}  // namespace growmlp::cuda
