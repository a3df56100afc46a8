// A block takes a tile of a member's batch forward and back, and leaves each layer's signals and
// pulls. Their products, over the whole batch, are the gradients.
#include <algorithm>

#include "population/curves.cuh"
#include "population/kernels.hpp"
#include "population/product.cuh"
#include "row_loss.cuh"

namespace growmlp::cuda {
namespace {

/// One branch for the four, to the activation's own code.
template <size_t Index = 0, class Real>
__device__ void activate_quad(Activation activation, Quad<Real>& values, Quad<Real>& slopes) {
  constexpr auto kOwn = static_cast<Activation>(Index);
  if constexpr (Index + 1 < kActivationCount) {
    if (activation != kOwn) return activate_quad<Index + 1>(activation, values, slopes);
  }
  for (unsigned j = 0; j < 4; ++j) {
    const Real state = activate(kOwn, values[j]);
    slopes[j] = slope_from(kOwn, only_rises(kOwn) ? state : values[j]);
    values[j] = state;
  }
}

template <class Real>
class Pass {
 public:
  __device__ explicit Pass(const Launch<Real>& launch)
      : round_(launch.round),
        view_(launch),
        task_(view_.task),
        trains_(task_.outputs == nullptr),
        first_(view_.own.tile << task_.tile_bits),
        start_(size_t{launch.step} * task_.batch_rows),
        end_(std::min<size_t>(std::min(first_ + (1U << task_.tile_bits), task_.batch_rows),
                              trains_ ? SIZE_MAX : round_.rows.count - start_)) {}

  __device__ void run() const {
    if (first_ >= end_) return;
    load();
    __syncthreads();
    for (unsigned l = 0; l < task_.layer_count; ++l) go_forward(l);
    if (!trains_) return store_outputs();
    compare();
    __syncthreads();
    for (unsigned l = task_.layer_count; l-- > 0;) go_back(l);
  }

 private:
  __device__ const LayerPlace& last() const { return view_.layer(task_.layer_count - 1); }

  /// A thread stays with one row.
  __device__ void load() const {
    const unsigned place = first_ + (threadIdx.x & ((1U << task_.tile_bits) - 1));
    if (place >= end_) return;
    const ResidentRows& rows = round_.rows;
    const size_t row = trains_ ? task_.rows[start_ + place] : start_ + place;
    const Real* values = round_.packed + row * rows.columns.count;
    const Cells<Real> signals = view_[view_.layer(0).signals];
    const unsigned curves = task_.curve_count;
    const unsigned first = threadIdx.x >> task_.tile_bits;
    const unsigned gap = kBlockThreads >> task_.tile_bits;
    for (unsigned k = first; k < rows.inputs; k += gap) signals(curves + k, place) = values[k];
    for (unsigned c = first; c < curves; c += gap) {
      const CurvePlace& curve = task_.curves[c];
      Real position = 0;
      signals(c, place) = look_up(view_[task_.bins], curve, values[curve.input], position);
      if (trains_) view_[task_.positions](c, place) = position;
    }
    for (unsigned l = first; l < task_.layer_count; l += gap)
      view_[view_.layer(l).signals](view_.layer(l).width - 1, place) = 1;
    for (unsigned c = first; c <= rows.targets && trains_; c += gap) {
      view_[last().pulls](c, place) = task_.teacher != nullptr && c < rows.targets
                                          ? static_cast<Real>(task_.teacher[row * rows.targets + c])
                                          : values[rows.inputs + c];
    }
  }

  template <class Finisher>
  __device__ void multiply(const Product& product, const Finisher& finish) const {
    const Tile tile = Tile::largest(product.rows, 1U << task_.tile_bits);
    for (unsigned row = 0; row < product.rows; row += 1U << tile.row_bits) {
      multiply_tile(view_, product, tile, row, first_, finish);
      __syncthreads();
    }
  }

  __device__ void go_forward(unsigned l) const {
    const LayerPlace& layer = view_.layer(l);
    const bool keeps_slopes = trains_ && l + 1 < task_.layer_count;
    multiply({layer.units, end_, layer.folded, layer.signals, layer.width},
             [&](unsigned unit, unsigned place, Quad<Real> values) {
               Quad<Real> slopes;
               activate_quad(layer.activation, values, slopes);
               view_[layer.states].quad(unit, place) = values;
               if (keeps_slopes) view_[layer.pulls].quad(unit, place) = slopes;
             });
  }

  __device__ void compare() const {
    const unsigned place = first_ + threadIdx.x;
    if (place >= end_) return;
    const Cells<Real> targets = view_[last().pulls];
    const Real weight = targets(last().units, place);
    Real& loss = view_[task_.losses](0, place);
    loss = (round_.first_step + view_.step == 0 ? 0 : loss) +
           weight * compare_row(task_.objective, &view_[last().states](0, place),
                                &targets(0, place), last().units, targets.stride, weight);
  }

  __device__ void go_back(unsigned l) const {
    const LayerPlace& layer = view_.layer(l);
    const Cells<Real> below = view_[l > 0 ? view_.layer(l - 1).pulls : task_.curve_pulls];
    multiply({l > 0 ? layer.width - 1 : task_.curve_count, end_, layer.folded, layer.pulls,
              layer.units, true},
             [&](unsigned signal, unsigned place, Quad<Real> pulls) {
               if (l > 0) {
                 const Quad<Real> slopes = below.quad(signal, place);
                 for (unsigned j = 0; j < 4; ++j) pulls[j] *= slopes[j];
               }
               below.quad(signal, place) = pulls;
             });
  }

  __device__ void store_outputs() const {
    const unsigned count = last().units;
    for (unsigned i = first_ * count + threadIdx.x; i < end_ * count; i += kBlockThreads)
      task_.outputs[start_ * count + i] = view_[last().states](i % count, i / count);
  }

  const Round<Real>& round_;
  View<Real> view_;
  const Task<Real>& task_;
  bool trains_;
  /// The tile's first place in the batch, the batch's among the rows, and where the tile ends.
  unsigned first_;
  size_t start_;
  unsigned end_;
};

template <class Real>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks<Real>)
    pass_tiles(Launch<Real> launch) {
  Pass<Real>(launch).run();
}

template <class Real>
__global__ void pack_columns(ResidentRows rows, Real* packed) {
  const size_t row = thread_x();
  for (size_t c = 0; row < rows.count && c < rows.columns.count; ++c)
    packed[row * rows.columns.count + c] = static_cast<Real>(rows.columns.line(0, c)[row]);
}

}  // namespace

template <class Real>
void pack_rows(const Stream& stream, const ResidentRows& rows, Real* packed) {
  launch(stream, {rows.count, 1, 1}, pack_columns<Real>, rows, packed);
}

template <class Real>
void run_passes(const Stream& stream, const Launch<Real>& what, size_t blocks) {
  launch(stream, {blocks * kBlockThreads, 1, 1, doubles_for<Real>(kProductSlots)}, pass_tiles<Real>,
         what);
}

template void pack_rows(const Stream&, const ResidentRows&, double*);
template void pack_rows(const Stream&, const ResidentRows&, float*);
template void run_passes(const Stream&, const Launch<double>&, size_t);
template void run_passes(const Stream&, const Launch<float>&, size_t);

}  // namespace growmlp::cuda
