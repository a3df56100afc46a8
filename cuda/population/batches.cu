// The rows of each batch, in the order that BatchOrder gives them on the host.
#include "launch.cuh"
#include "population/kernels.hpp"

namespace growmlp::cuda {
namespace {

/// A thread tries this many places of the shuffle at a time.
constexpr unsigned kRun = 8;

/// Each thread finds which rows of its run are trained on, and writes them after those of the
/// threads before it.
template <class Real>
__global__ void draw_in_block(Round<Real> round) {
  const Task<Real>& task = round.tasks[blockIdx.z];
  const ResidentRows& rows = round.rows;
  const unsigned steps = round.steps_of(task);
  for (unsigned step = threadIdx.x; step < steps; step += blockDim.x) {
    const StepPlan plan = plan_step(task.schedule, task.steps_taken + round.first_step + step);
    task.plans[step].rate = plan.rate;
    task.plans[step].mean_gain = plan.mean_gain;
    task.plans[step].square_gain = plan.square_gain;
    task.plans[step].observes = plan.observes;
    task.plans[step].power_iterations = plan.power_iterations;
  }
  const double* weights = rows.columns.line(0, rows.inputs + rows.targets);
  auto* counts = reinterpret_cast<unsigned*>(shared_memory());
  const size_t wanted = size_t{steps} * task.batch_rows;
  BatchOrder order = *task.order;
  for (size_t filled = 0; filled < wanted;) {
    const Shuffle shuffle(rows.count, task.seed, order.pass);
    const unsigned first = order.counter + threadIdx.x * kRun;
    unsigned usable = 0;
    unsigned count = 0;
    for (unsigned i = 0; i < kRun && first + i <= shuffle.last(); ++i) {
      const unsigned row = shuffle(first + i);
      if (row >= rows.count || !(weights[row] > 0) ||
          ((task.training_parts >> rows.parts[row]) & 1U) == 0)
        continue;
      usable |= 1U << i;
      ++count;
    }
    counts[threadIdx.x] = count;
    __syncthreads();
    size_t place = 0;
    for (unsigned thread = 0; thread < blockDim.x; ++thread) {
      if (thread == threadIdx.x) place = filled;
      filled += counts[thread];
    }
    for (unsigned i = 0; i < kRun && place < wanted; ++i) {
      if (((usable >> i) & 1U) == 0) continue;
      task.rows[place++] = shuffle(first + i);
      if (place < wanted) continue;
      task.order->pass = order.pass;
      task.order->counter = first + i + 1;
    }
    __syncthreads();
    order.counter += blockDim.x * kRun;
    if (order.counter > shuffle.last()) order = {order.pass + 1, 0};
  }
}

}  // namespace

template <class Real>
void draw_batches(const Stream& stream, const Round<Real>& round, size_t tasks) {
  launch(stream, {kBlockThreads, 1, tasks, kBlockThreads / 2}, draw_in_block<Real>, round);
}

template void draw_batches(const Stream&, const Round<double>&, size_t);
template void draw_batches(const Stream&, const Round<float>&, size_t);

}  // namespace growmlp::cuda
