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

  /// Adds the tile's share to the gradient, which the first tile starts. Returns its weighted loss.
  Real backward(size_t first) {
    const Real loss = compare(first);
    size_t unit = outputs_;
    for (size_t l = network_.layer_count; l-- > 0;) {
      const TrainedLayer<Real>& layer = network_.layers[l];
      const size_t read = unit - 1 - layer.reads;
      // The columns past the layer's own have been used, and would fill the padding.
      __builtin_memset(pull(unit + layer.units), 0,
                       (layer.stride - layer.units) * kBatchTile * sizeof(Real));
      transpose(pull(unit), kBatchTile, layer.stride, kBatchTile, scratch_.transposed,
                layer.stride);
      product<Real>({layer.reads, kBatchTile, layer.stride, signal(read), kBatchTile, 1,
                     scratch_.transposed, layer.stride, layer.gradient, layer.stride,
                     first == 0 ? Then::store : Then::add});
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
      add_curve_pulls(network_.groups[g], pull(curve), scratch_.bins + g * kBatchTile,
                      scratch_.along + g * kBatchTile);
    }
    return loss;
  }

 private:
  using V = Vector<Real>;

  size_t ones() const { return targets_ + 1; }
  Real* signal(size_t index) const { return scratch_.signals + index * kBatchTile; }
  Real* pull(size_t index) const { return scratch_.pulls + index * kBatchTile; }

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
double train_on_batch(const TrainedNetwork<Real>& network, const TrainingScratch<Real>& scratch,
                      const Batch<Real>& batch, const Schedule& schedule, const StepPlan& plan) {
  TilePass<Real> pass(network, scratch, batch);
  double loss = 0;
  for (size_t first = 0; first < batch.count; first += kBatchTile) {
    pass.forward(first);
    loss += pass.backward(first);
  }
  const bool scaled = network.layers[0].applied != network.layers[0].weights;
  if (scaled) split_scale_gradient(network);
  for (size_t l = 0; l < network.layer_count; ++l)
    Soap<Real>(network.layers[l], scratch).step(schedule, plan);
  if (scaled) step_scales(network, schedule, plan);
  for (size_t g = 0; g < network.group_count; ++g) {
    const CurveGroup<Real>& group = network.groups[g];
    for (size_t c = 0; c < group.count; ++c) step_curve(group, group.curves[c], schedule, plan);
  }
  return loss / static_cast<double>(batch.count);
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
