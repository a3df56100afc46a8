// The rows of each batch, in the order that BatchOrder gives them on the host. A block takes a
// stretch of a member's shuffle: one launch counts the rows that it trains on, and one places them.
#include "population/kernels.hpp"
#include "population/view.cuh"

namespace growmlp::cuda {
namespace {

constexpr unsigned kThreadPlaces = kStretchPlaces / kBlockThreads;

/// Calls visit(row, the order after it) for the rows of this thread's part of the stretch.
template <class Real, class Visit>
__device__ void for_each_usable(const Task<Real>& task, const ResidentRows& rows, BatchOrder order,
                                size_t stretch, const Visit& visit) {
  const double* weights = rows.columns.line(0, rows.inputs + rows.targets);
  const size_t length = size_t{Shuffle(rows.count, 0, 0).last()} + 1;
  // The order may stand at the end of a pass, or come from more rows than these.
  const size_t place = (order.counter < length ? order.counter : length) +
                       stretch * kStretchPlaces + size_t{threadIdx.x} * kThreadPlaces;
  order = {order.pass + place / length, static_cast<std::uint32_t>(place & (length - 1))};
  for (unsigned left = kThreadPlaces; left > 0; order = {order.pass + 1, 0}) {
    const Shuffle shuffle(rows.count, task.seed, order.pass);
    for (; left > 0 && order.counter < length; --left) {
      const unsigned row = shuffle(order.counter++);
      if (row < rows.count && weights[row] > 0 &&
          ((task.training_parts >> rows.parts[row]) & 1U) != 0)
        visit(row, order);
    }
  }
}

template <class Real>
__device__ Prefix<unsigned> count_usable(const Task<Real>& task, const ResidentRows& rows,
                                         BatchOrder start, size_t stretch) {
  unsigned count = 0;
  for_each_usable(task, rows, start, stretch, [&](unsigned, BatchOrder) { ++count; });
  return block_prefix(count);
}

template <class Real>
__global__ void count_rows(Round<Real> round, unsigned* counts) {
  const Task<Real>& task = round.tasks[blockIdx.z];
  for (size_t step = thread_x(); step < round.steps_of(task);
       step += size_t{gridDim.x} * blockDim.x) {
    const StepPlan plan = plan_step(task.schedule, task.steps_taken + round.first_step + step);
    task.plans[step].rate = plan.rate;
    task.plans[step].mean_gain = plan.mean_gain;
    task.plans[step].square_gain = plan.square_gain;
    task.plans[step].observes = plan.observes;
    task.plans[step].power_iterations = plan.power_iterations;
  }
  const unsigned total = count_usable(task, round.rows, task.order[0], blockIdx.x).total;
  if (threadIdx.x == 0) counts[blockIdx.z * gridDim.x + blockIdx.x] = total;
  if (thread_x() > 0) return;
  task.order[1].pass = task.order[0].pass;
  task.order[1].counter = task.order[0].counter;
}

template <class Real>
__global__ void place_rows(Round<Real> round, const unsigned* counts) {
  const Task<Real>& task = round.tasks[blockIdx.z];
  const size_t wanted = size_t{round.steps_of(task)} * task.batch_rows;
  unsigned earlier = 0;
  for (unsigned k = threadIdx.x; k < blockIdx.x; k += kBlockThreads)
    earlier += counts[blockIdx.z * gridDim.x + k];
  size_t filled = block_prefix(earlier).total;
  // The last block goes on, if the host has guessed too few stretches.
  for (size_t stretch = blockIdx.x; filled < wanted; ++stretch) {
    const Prefix<unsigned> usable = count_usable(task, round.rows, task.order[1], stretch);
    size_t place = filled + usable.before;
    for_each_usable(task, round.rows, task.order[1], stretch, [&](unsigned row, BatchOrder after) {
      if (place < wanted) task.rows[place] = row;
      if (++place != wanted) return;
      task.order[0].pass = after.pass;
      task.order[0].counter = after.counter;
    });
    filled = blockIdx.x + 1 == gridDim.x ? filled + usable.total : wanted;
  }
}

}  // namespace

template <class Real>
void draw_batches(const Stream& stream, const Round<Real>& round, size_t tasks, size_t stretches,
                  unsigned* counts) {
  const Extent extent{stretches * kBlockThreads, 1, tasks, doubles_for<unsigned>(kPrefixSlots)};
  launch(stream, extent, count_rows<Real>, round, counts);
  launch(stream, extent, place_rows<Real>, round, counts);
}

template void draw_batches(const Stream&, const Round<double>&, size_t, size_t, unsigned*);
template void draw_batches(const Stream&, const Round<float>&, size_t, size_t, unsigned*);

}  // namespace growmlp::cuda
