// A batch's forward and backward pass, a tile at a time, and the step that follows.
#pragma once

#include "kernels/curves.hpp"
#include "kernels/loss.hpp"
#include "kernels/soap.hpp"

namespace growmlp::cpu::GROWMLP_ISA {

template <class Real>
class TilePass {
 public:
  TilePass(const TrainedNetwork<Real>& network, const TrainingScratch<Real>& scratch,
           const Batch<Real>& batch)
      : network_(network),
        scratch_(scratch),
        batch_(batch),
        targets_(network.layers[network.layer_count - 1].units) {}

  /// Takes the batch's rows from `first` on through the network. Returns the outputs' columns.
  const Real* forward(size_t first) {
    gather(first);
    size_t curve = batch_.width;
    for (size_t g = 0; g < network_.group_count; curve += network_.groups[g++].count) {
      evaluate_curves(network_.groups[g], signal(ones() + 1 + network_.groups[g].input),
                      signal(curve), scratch_.bins + g * kBatchTile,
                      scratch_.along + g * kBatchTile);
    }
    size_t read = ones();
    for (size_t l = 0; l < network_.layer_count; ++l) {
      const TrainedLayer<Real>& layer = network_.layers[l];
      const size_t unit = read + layer.reads + 1;
      for (size_t r = 0; r < kBatchTile; r += kLanes<Real>) at(signal(unit - 1) + r) = V{} + 1;
      const bool fused = layer.activation == Activation::smooth_relu;
      product<Real>({layer.units, layer.reads, kBatchTile, layer.applied, 1, layer.stride,
                     signal(read), kBatchTile, signal(unit), kBatchTile,
                     fused ? Then::smooth_relu : Then::store, pull(unit)});
      if (!fused && l + 1 < network_.layer_count) activate_units(layer, unit);
      read = unit - 1;
    }
    outputs_ = read + 1;
    return signal(outputs_);
  }

  /// Writes the tile's share, or else adds it to the gradient, which the first tile starts. Returns
  /// its weighted loss.
  Real backward(size_t first, Real* share) {
    const Real loss = compare(first);
    size_t unit = outputs_;
    for (size_t l = network_.layer_count; l-- > 0;) {
      const TrainedLayer<Real>& layer = network_.layers[l];
      const size_t read = unit - 1 - layer.reads;
      add_gradient(layer, read, unit,
                   share == nullptr ? layer.gradient : share + layer.share_offset,
                   share == nullptr && first > 0);
      // Of the first layer's inputs, only the curves learn.
      const size_t skipped = l == 0 ? 1 + network_.inputs : 1;
      product<Real>({layer.reads - skipped, layer.units, kBatchTile,
                     layer.applied + skipped * layer.stride, layer.stride, 1, pull(unit),
                     kBatchTile, pull(read + skipped), kBatchTile,
                     l == 0 ? Then::store : Then::multiply});
      unit = read + 1;
    }
    size_t curve = batch_.width;
    for (size_t g = 0; g < network_.group_count; curve += network_.groups[g++].count) {
      const CurveGroup<Real>& group = network_.groups[g];
      const Real* const bins = scratch_.bins + g * kBatchTile;
      const Real* const along = scratch_.along + g * kBatchTile;
      if (share == nullptr) {
        add_curve_pulls(group, pull(curve), bins, along);
        continue;
      }
      constexpr size_t kBytes = kBatchTile * sizeof(Real);
      Real* const own = share + group.share_offset;
      __builtin_memcpy(own, bins, kBytes);
      __builtin_memcpy(own + kBatchTile, along, kBytes);
      __builtin_memcpy(own + 2 * kBatchTile, pull(curve), group.count * kBytes);
    }
    return loss;
  }

 private:
  using V = Vector<Real>;

  size_t ones() const { return targets_ + 1; }
  Real* signal(size_t index) const { return scratch_.signals + index * kBatchTile; }
  Real* pull(size_t index) const { return scratch_.pulls + index * kBatchTile; }

  /// It leaves the gradient's padding at zero.
  void add_gradient(const TrainedLayer<Real>& layer, size_t read, size_t unit, Real* gradient,
                    bool adds) {
    // A product would leave nearly all its lanes idle.
    if (layer.units == 1) {
      for (size_t k = 0; k < layer.reads; ++k, gradient += layer.stride) {
        V sum{};
        for (size_t r = 0; r < kBatchTile; r += kLanes<Real>)
          sum += at(signal(read + k) + r) * at(pull(unit) + r);
        *gradient = (adds ? *gradient : 0) + sum_of_lanes<Real>(sum);
      }
      return;
    }
    // The columns past the layer's own have been used, and would fill the padding.
    const size_t columns = whole_vectors<Real>(layer.units);
    __builtin_memset(pull(unit + layer.units), 0,
                     (columns - layer.units) * kBatchTile * sizeof(Real));
    transpose(pull(unit), kBatchTile, columns, kBatchTile, scratch_.transposed, columns);
    product<Real>({layer.reads, kBatchTile, columns, signal(read), kBatchTile, 1,
                   scratch_.transposed, columns, gradient, layer.stride,
                   adds ? Then::add : Then::store});
  }

  /// A short tile is filled up with copies of the last row, which get no weight.
  void gather(size_t first) {
    const Batch<Real> batch = batch_;
    const auto row_of = [&](size_t r) {
      return batch.values + batch.rows[least(first + r, batch.count - 1)] * batch.width;
    };
    for (size_t r = kBatchTile; r < 2 * kBatchTile && first + r < batch.count; ++r) {
      for (size_t k = 0; k < batch.width; k += kAlignment / sizeof(Real))
        __builtin_prefetch(row_of(r) + k);
      __builtin_prefetch(row_of(r) + batch.width - 1);
      if (batch.teacher_outputs != nullptr)
        __builtin_prefetch(batch.teacher_outputs + batch.rows[first + r] * targets_);
    }
    transpose_rows<Real>(row_of, kBatchTile, batch.width, scratch_.signals, kBatchTile);
    for (size_t r = batch.count - first; r < kBatchTile; ++r) signal(targets_)[r] = 0;
  }

  void activate_units(const TrainedLayer<Real>& layer, size_t unit) {
    constexpr size_t kLast = kActivationNames.size() - 1;
    with_constant<0, kLast>(static_cast<size_t>(layer.activation), [&](auto constant) {
      constexpr auto kActivation = static_cast<Activation>(decltype(constant)::kValue);
      Real* const states = signal(unit);
      Real* const slopes = pull(unit);
      for (size_t i = 0, end = layer.units * kBatchTile; i < end; i += kLanes<Real>) {
        const V state = activate<VectorMath<Real>>(kActivation, at(states + i));
        at(slopes + i) = slope_from<VectorMath<Real>>(
            kActivation, only_rises(kActivation) ? state : at(states + i));
        at(states + i) = state;
      }
    });
  }

  Real compare(size_t first) {
    const size_t count = least(kBatchTile, batch_.count - first);
    for (size_t r = 0; batch_.teacher_outputs != nullptr && r < count; ++r) {
      const double* taught = batch_.teacher_outputs + batch_.rows[first + r] * targets_;
      for (size_t c = 0; c < targets_; ++c) signal(c)[r] = static_cast<Real>(taught[c]);
    }
    Real* const weights = signal(targets_);
    Real* const losses = pull(targets_);
    const Comparison<Real> job{signal(outputs_), signal(0),  targets_, nullptr,        nullptr,
                               weights,          kBatchTile, losses,   pull(outputs_), kBatchTile};
    compare_rows(batch_.objective, job);
    V loss{};
    for (size_t r = 0; r < kBatchTile; r += kLanes<Real>) loss += at(losses + r) * at(weights + r);
    return sum_of_lanes<Real>(loss);
  }

  const TrainedNetwork<Real>& network_;
  const TrainingScratch<Real>& scratch_;
  const Batch<Real>& batch_;
  size_t targets_;
  size_t outputs_ = 0;
};

/// The first layer's passes use its weights times the inputs' factors. This splits the gradient of
/// that product between the two.
template <class Real>
void split_scale_gradient(const TrainedNetwork<Real>& network) {
  const TrainedLayer<Real>& layer = network.layers[0];
  for (size_t k = 1; k < layer.reads; ++k) {
    const Real scale = network.scales[k];
    Vector<Real> sum{};
    for (size_t i = k * layer.stride; i < (k + 1) * layer.stride; i += kLanes<Real>) {
      sum += at(layer.gradient + i) * at(layer.weights + i);
      at(layer.gradient + i) *= scale;
    }
    network.scale_gradient[k] = sum_of_lanes<Real>(sum);
  }
}

template <class Real>
void step_scales(const TrainedNetwork<Real>& network, const Schedule& schedule,
                 const StepPlan& plan) {
  const TrainedLayer<Real>& layer = network.layers[0];
  adam_direction(network.scale_gradient, network.scale_mean, network.scale_square, layer.reads,
                 layer.reads, schedule.damping, plan);
  const auto rate = static_cast<Real>(plan.rate * schedule.scale_rate);
  for (size_t k = 0; k < layer.reads; ++k) {
    const Real scale = k == 0 ? 1 : network.scales[k] - rate * network.scale_gradient[k];
    network.scales[k] = scale;
    for (size_t i = k * layer.stride; i < (k + 1) * layer.stride; i += kLanes<Real>)
      at(layer.applied + i) = at(layer.weights + i) * scale;
  }
}

template <class Real>
double pass_tile(const TrainedNetwork<Real>& network, const TrainingScratch<Real>& scratch,
                 const Batch<Real>& batch, size_t first, Real* share) {
  TilePass<Real> pass(network, scratch, batch);
  pass.forward(first);
  return pass.backward(first, share);
}

template <class Real>
void step_part(const TrainedNetwork<Real>& network, const TrainingScratch<Real>& scratch,
               size_t part, TileShares<Real> shares, const Schedule& schedule,
               const StepPlan& plan) {
  if (part >= network.layer_count) {
    const CurveGroup<Real>& group = network.groups[part - network.layer_count];
    for (size_t tile = 0; tile < shares.count; ++tile) {
      const Real* own = shares.first + tile * network.share_size + group.share_offset;
      add_curve_pulls(group, own + 2 * kBatchTile, own, own + kBatchTile);
    }
    for (size_t c = 0; c < group.count; ++c) step_curve(group, group.curves[c], schedule, plan);
    return;
  }
  const TrainedLayer<Real>& layer = network.layers[part];
  for (size_t tile = 0; tile < shares.count; ++tile) {
    const Real* own = shares.first + tile * network.share_size + layer.share_offset;
    for (size_t i = 0; i < layer.reads * layer.stride; i += kLanes<Real>)
      at(layer.gradient + i) = tile == 0 ? at(own + i) : at(layer.gradient + i) + at(own + i);
  }
  const bool scaled = layer.applied != layer.weights;
  if (scaled) split_scale_gradient(network);
  Soap<Real>(layer, scratch).step(schedule, plan);
  if (scaled) step_scales(network, schedule, plan);
}

template <class Real>
void predict_batch(const TrainedNetwork<Real>& network, const TrainingScratch<Real>& scratch,
                   const Batch<Real>& batch, double* outputs) {
  TilePass<Real> pass(network, scratch, batch);
  const size_t width = network.layers[network.layer_count - 1].units;
  for (size_t first = 0; first < batch.count; first += kBatchTile) {
    const Real* columns = pass.forward(first);
    for (size_t r = 0; r < least(kBatchTile, batch.count - first); ++r) {
      for (size_t c = 0; c < width; ++c) *outputs++ = columns[c * kBatchTile + r];
    }
  }
}

}  // namespace growmlp::cpu::GROWMLP_ISA
