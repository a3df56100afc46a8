// The jobs of Adam and SOAP. Most are a product, with what follows it entry by entry.
#include <algorithm>

#include "population/curves.cuh"
#include "population/kernels.hpp"
#include "population/product.cuh"

namespace growmlp::cuda {
namespace {

/// A job's finish for four entries of its product.
template <class Real>
struct Entries {
  const View<Real>& view;
  const Job& job;
  const LayerPlace& layer;
  unsigned row;
  unsigned column;

  __device__ Quad<Real>& in(Matrix matrix) const { return view[matrix].quad(row, column); }
  __device__ static Quad<Real> times(Quad<Real> values, Quad<Real> factors) {
    for (unsigned j = 0; j < 4; ++j) values[j] *= factors[j];
    return values;
  }
  __device__ Quad<Real> scaled(Quad<Real> values) const {
    return times(values, view[layer.scales].quad(0, column));
  }
  __device__ void observe(Matrix scatter, Quad<Real> added) const {
    const Quad<Real> old = in(scatter);
    for (unsigned j = 0; j < 4; ++j) added[j] += static_cast<Real>(kScatterMemory) * old[j];
    in(scatter) = added;
  }

  __device__ void mask_gradient(Quad<Real> gradient) const {
    if (layer.scales.exists()) {
      in(layer.scale_pulls) = times(gradient, in(layer.weights));
      gradient = scaled(gradient);
    }
    const Quad<Real> mask = in(layer.mask);
    for (unsigned j = 0; j < 4; ++j) gradient[j] = mask[j] != 0 ? gradient[j] : 0;
    in(job.result) = gradient;
    if (view.plan().observes) observe(layer.fisher, times(gradient, gradient));
  }

  /// Returns the sum of their squares' averages.
  __device__ Real average(Quad<Real> gradient) const {
    Quad<Real> mean = in(layer.mean);
    Quad<Real> square = in(layer.square);
    Real sum = 0;
    for (unsigned j = 0; j < 4; ++j) {
      join_averages(gradient[j], mean[j], square[j]);
      sum += column + j < layer.width ? square[j] : 0;
    }
    in(layer.mean) = mean;
    in(layer.square) = square;
    return sum;
  }

  __device__ void direct(Quad<Real> mean, Real mean_square) const {
    const Directions<Real> direction(view, mean_square);
    const Quad<Real> square = in(layer.square);
    for (unsigned j = 0; j < 4; ++j) mean[j] = direction(mean[j], square[j]);
    in(job.result) = mean;
  }

  __device__ void step_weights(Quad<Real> direction) const {
    const Real rate = job.product.a.exists() ? static_cast<Real>(view.plan().rate) : 0;
    const auto decay = static_cast<Real>(view.task.schedule.decay);
    const Quad<Real> mask = in(layer.mask);
    Quad<Real> weights = in(layer.weights);
    for (unsigned j = 0; j < 4; ++j) {
      const Real shrinkage = column + j + 1 < layer.width ? decay * weights[j] : 0;
      weights[j] = mask[j] != 0 ? weights[j] - rate * (shrinkage + direction[j]) : 0;
    }
    in(layer.weights) = weights;
    if (layer.scales.exists()) in(layer.folded) = scaled(weights);
  }
};

template <class Real>
__device__ Real total_of(Cells<Real> line, unsigned count) {
  Real sum = 0;
  for (unsigned i = threadIdx.x; i < count; i += kBlockThreads) sum += line(0, i);
  return block_prefix(sum).total;
}

template <class Real>
__device__ void finish_product(const View<Real>& view, const Job& job) {
  const Product product = job.product;
  const Tile tile = job.tile;
  const LayerPlace& layer = view.layer(job.index);
  const unsigned across = tile.across(product.columns);
  Real squares = 0;
  if (job.finish == Finish::direct) {
    squares = total_of(view[layer.tile_sums], tile.down(product.rows) * across) /
              static_cast<Real>(product.rows * product.columns);
  }
  multiply_tile(view, product, tile, view.own.tile / across << tile.row_bits,
                view.own.tile % across << tile.column_bits,
                [&](unsigned row, unsigned column, Quad<Real> sums) {
                  const Entries<Real> entries{view, job, layer, row, column};
                  switch (job.finish) {
                    case Finish::observe: return entries.observe(job.result, sums);
                    case Finish::mask_gradient: return entries.mask_gradient(sums);
                    case Finish::direct: return entries.direct(sums, squares);
                    case Finish::step_weights: return entries.step_weights(sums);
                    case Finish::average: squares += entries.average(sums); return;
                    case Finish::store_with_squares:
                      entries.in(job.squares) = entries.times(sums, sums);
                      [[fallthrough]];
                    default: entries.in(job.result) = sums;
                  }
                });
  if (job.finish != Finish::average) return;
  __syncthreads();
  squares = block_prefix(squares).total;
  if (threadIdx.x == 0) view[layer.tile_sums](0, view.own.tile) = squares;
}

/// The bias has a scale too, which stays 1.
template <class Real>
__device__ void step_scales(const View<Real>& view, const LayerPlace& layer) {
  const Cells<Real> scales = view[layer.scales];
  Real squares = 0;
  for (unsigned k = threadIdx.x; k + 1 < layer.width; k += kBlockThreads) {
    Real sum = 0;
    for (unsigned unit = 0; unit < layer.units; ++unit) sum += view[layer.scale_pulls](unit, k);
    join_averages(sum, scales(1, k), scales(2, k));
    squares += scales(2, k);
  }
  const Directions<Real> direction(view,
                                   block_prefix(squares).total / static_cast<Real>(layer.width));
  const auto rate = static_cast<Real>(view.plan().rate * view.task.schedule.scale_rate);
  for (unsigned k = threadIdx.x; k + 1 < layer.width; k += kBlockThreads)
    scales(0, k) -= rate * direction(scales(1, k), scales(2, k));
}

template <class Real>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks<Real>)
    optimise_tiles(Launch<Real> launch, unsigned slots) {
  const View<Real> view(launch);
  const Job& job = *in_global_memory(view.own.job);
  if (!is_due(launch.phase, view.plan(), launch.power_iteration)) return;
  if (job.finish == Finish::step_curve) return step_curve(view, job.index, slots - kPrefixSlots);
  if (job.finish == Finish::step_scales) return step_scales(view, view.layer(job.index));
  if (job.finish != Finish::add_up_loss) return finish_product(view, job);
  const Real total = total_of(view[view.task.losses], view.task.batch_rows);
  if (threadIdx.x == 0) *view.task.loss = total;
}

}  // namespace

template <class Real>
void run_jobs(const Stream& stream, const Launch<Real>& what, size_t blocks, size_t most_knots) {
  const size_t slots = std::max<size_t>(kProductSlots, kPrefixSlots + most_knots);
  launch(stream, {blocks * kBlockThreads, 1, 1, doubles_for<Real>(slots)}, optimise_tiles<Real>,
         what, narrow(slots));
}

template void run_jobs(const Stream&, const Launch<double>&, size_t, size_t);
template void run_jobs(const Stream&, const Launch<float>&, size_t, size_t);

}  // namespace growmlp::cuda
