#include "tile_worker.hpp"

#include <utility>

#include "engine/activation.hpp"
#include "radial.hpp"

namespace growmlp::cpu {

template <class Real>
void TileWorker<Real>::prepare(const Architecture& shape) {
  const PlacedLayer& output = shape.output();
  const size_t units = shape.signal_count() - shape.inputs();
  own_states_.reserve((units - output.units) * kStride<Real>);
  outputs_.reserve(output.units * kStride<Real>);
  deltas_.reserve(units * kStride<Real>);
  weighted_.reserve((output.width + output.units) * kStride<Real>);
  group_.reserve(kGroup * kStride<Real>);
  for (size_t j = 0; j < kGroup; ++j) group_columns_[j] = group_.data() + j * kStride<Real>;
  for (const PlacedLayer& layer : shape.layers()) {
    if (!only_rises(layer.activation)) sums_again_.reserve(layer.units * kStride<Real>);
  }
  mixed_.resize(output.width + output.units);
  spare_.reserve(3 * kStride<Real>);
  signals_.resize(shape.signal_count());
  reads_.resize(1 + shape.signal_count());
  left_.resize(output.width + output.units);
  delta_columns_.resize(shape.signal_count());
  for (size_t unit = 0; unit < units; ++unit) {
    delta_columns_[shape.inputs() + unit] = deltas_.data() + unit * kStride<Real>;
  }
}

template <class Real>
Real* TileWorker<Real>::state(size_t signal) const {
  const size_t first_output = shape().output().first_signal;
  return signal < first_output ? states_ + (signal - shape().inputs()) * kStride<Real>
                               : outputs_.data() + (signal - first_output) * kStride<Real>;
}

template <class Real>
Real* TileWorker<Real>::delta(size_t signal) const {
  return deltas_.data() + (signal - shape().inputs()) * kStride<Real>;
}

template <class Real>
void TileWorker<Real>::bind(const PackedNetwork<Real>& network, const Tile<Real>& tile,
                            Real* states) {
  network_ = &network;
  tile_ = &tile;
  lookahead_ = {};
  states_ = states != nullptr ? states : own_states_.data();
  for (size_t s = 0; s < signals_.size(); ++s) {
    signals_[s] = s < shape().inputs() ? tile.inputs + s * kStride<Real> : state(s);
  }
}

template <class Real>
void TileWorker<Real>::expect(const Tile<Real>& tile, const Real* states) {
  const auto range = [](const Real* first, const Real* end) {
    return Lookahead::Range{reinterpret_cast<const char*>(first),
                            reinterpret_cast<const char*>(end)};
  };
  const size_t hidden = states == nullptr ? 0 : shape().output().first_signal - shape().inputs();
  lookahead_ = {{range(tile.ones, tile.weights + kStride<Real>),
                 range(states, states + hidden * kStride<Real>)}};
}

template <class Real>
void TileWorker<Real>::weigh_rows(const Fold& fold) {
  const Tile<Real>& tile = *tile_;
  plain_ = tile.unit_weights && !tile.has_held_out_rows(fold);
  row_weights_[0] = tile.weights;
  if (!tile.has_held_out_rows(fold)) return;
  Real* training = spare_.data() + kStride<Real>;
  Real* held_out = training + kStride<Real>;
  for (size_t r = 0; r < tile.padded; ++r) {
    training[r] = tile.weights[r] * static_cast<Real>(fold.trains_on(tile.parts[r]));
    held_out[r] = tile.weights[r] - training[r];
  }
  row_weights_[0] = training;
  row_weights_[1] = held_out;
}

template <class Real>
const Real* const* TileWorker<Real>::reads_of(const PlacedLayer& layer) {
  reads_[0] = tile_->ones;
  std::copy_n(signals_.data() + layer.first_read, layer.width - 1, reads_.data() + 1);
  return reads_.data();
}

template <class Real>
void TileWorker<Real>::compute_units(const PlacedLayer& layer, const Real* const* reads,
                                     size_t fan_in, const Real* weights, size_t count,
                                     Real* states) {
  const size_t rows = tile_->padded;
  if (layer.activation == Activation::radial) {
    for (size_t u = 0; u < count; ++u) {
      radial_exponent(weights + u * layer.width, reads + 1, fan_in, states + u * kStride<Real>,
                      rows);
    }
    kernels_->finish(layer.activation, states, nullptr, count, rows);
  } else {
    kernels_->combine(
        {reads, 1 + fan_in, weights, layer.width, states, count, rows, layer.activation});
  }
  // Padding must add nothing to an unweighted sum.
  for (size_t u = 0; u < count && tile_->rows < rows; ++u) {
    std::fill(states + u * kStride<Real> + tile_->rows, states + u * kStride<Real> + rows, Real{0});
  }
}

template <class Real>
void TileWorker<Real>::compute_layer(const PlacedLayer& layer) {
  const Real* const* reads = reads_of(layer);
  const size_t step = layer.cascade ? 1 : layer.units;
  for (size_t unit = 0; unit < layer.units; unit += step) {
    compute_units(layer, reads, layer.fan_in(unit), network_->unit(layer, unit), step,
                  state(layer.first_signal + unit));
  }
}

template <class Real>
const Real* TileWorker<Real>::kept_for_slopes(const PlacedLayer& layer, size_t first,
                                              size_t count) {
  if (only_rises(layer.activation)) return state(layer.first_signal + first);
  kernels_->combine({reads_of(layer), 1 + layer.fan_in(first), network_->unit(layer, first),
                     layer.width, sums_again_.data(), count, tile_->padded, Activation::linear});
  return sums_again_.data();
}

template <class Real>
void TileWorker<Real>::compute_hidden() {
  for (const PlacedLayer& layer : shape().hidden()) compute_layer(layer);
}

template <class Real>
void TileWorker<Real>::compute_outputs() {
  compute_layer(shape().output());
}

template <class Real>
void TileWorker<Real>::add_scatter(const ScatterLayout& layout, const Real* candidates,
                                   double* sums) {
  const size_t rows = tile_->padded;
  const size_t count = layout.features;
  const size_t stride = layout.stride();
  const Real* const* features = signals_.data() + shape().output().first_read;
  std::copy_n(features, count, left_.data());
  left_[count] = tile_->ones;
  for (size_t c = 0; c < layout.targets; ++c) {
    left_[count + 1 + c] = tile_->targets + c * kStride<Real>;
  }
  for (size_t i = 0; i < count + 1 + layout.targets && !plain_; ++i) {
    Real* weighted = weighted_.data() + i * kStride<Real>;
    kernels_->multiply(left_[i], row_weights_[0], weighted, rows);
    left_[i] = weighted;
  }
  kernels_->cross({left_.data(), count, features, count, rows, sums, stride, &lookahead_, true});
  kernels_->cross({left_.data() + count, 1 + layout.targets, features, count, rows,
                   sums + layout.ones_row(), stride, &lookahead_});
  if (layout.candidates == 0) return;

  const PlacedLayer& layer = shape().hidden().back();
  const Real* const* reads = reads_of(layer);
  const Real* const* columns = group_columns_;
  for (size_t first = 0; first < layout.candidates; first += kGroup) {
    const size_t group = std::min(kGroup, layout.candidates - first);
    compute_units(layer, reads, layer.width - 1, candidates + first * layer.width, group,
                  group_.data());
    double* own_sums = sums + count + first;
    kernels_->cross({left_.data(), left_.size(), columns, group, rows, own_sums, stride});
    for (size_t j = 0; j < group; ++j) {
      kernels_->multiply(columns[j], columns[j], group_.data() + j * kStride<Real>, rows);
    }
    kernels_->cross({row_weights_, 1, columns, group, rows, own_sums + layout.squares_row(), 0});
  }
}

template <class Real>
void TileWorker<Real>::add_loss(const Request& request, const Fold& fold, double* sums) {
  const size_t rows = tile_->padded;
  const PlacedLayer& output = shape().output();
  const Real* losses = spare_.data();
  kernels_->compare(request.objective, {outputs_.data(), tile_->targets, output.units,
                                        fold.offsets.data(), fold.scales.data(), row_weights_[0],
                                        rows, spare_.data(), delta(output.first_signal)});
  const size_t kinds = tile_->has_held_out_rows(fold) ? 2 : 1;
  kernels_->cross({&losses, 1, row_weights_, kinds, rows, sums, 0});
  if (!request.gradient || !tile_->has_training_rows(fold)) return;

  double* gradient = sums + 2;
  kernels_->finish(output.activation, delta(output.first_signal),
                   kept_for_slopes(output, 0, output.units), output.units, rows);
  if (request.objective != Objective::criterion) add_gradient(output, gradient);
  add_gradients(request, gradient);
}

template <class Real>
void TileWorker<Real>::add_pull(const Request& request, std::span<const Real> mixing,
                                size_t targets, double* gradient) {
  const PlacedLayer& output = shape().output();
  const size_t width = output.width + targets;
  const size_t rank = mixing.size() / width;
  std::copy_n(reads_of(output), output.width, mixed_.data());
  for (size_t c = 0; c < targets; ++c)
    mixed_[output.width + c] = tile_->targets + c * kStride<Real>;
  kernels_->combine({mixed_.data(), width, mixing.data(), width, delta(output.first_signal), rank,
                     tile_->padded, Activation::linear});
  for (size_t k = 0; k < rank; ++k) {
    Real* own = delta(output.first_signal + k);
    kernels_->multiply(own, row_weights_[0], own, tile_->padded);
  }
  add_gradients(request, gradient);
}

/// Of the hidden layers, given the outputs' deltas.
template <class Real>
void TileWorker<Real>::add_gradients(const Request& request, double* gradient) {
  for (size_t index = shape().hidden().size(); index-- > request.frozen_layers;) {
    const PlacedLayer& layer = shape().layers()[index];
    const bool in_turn = layer.cascade || network_->readers(index).any_radial;
    if (index == request.frozen_layers && !in_turn && layer.activation != Activation::radial) {
      add_last_gradient(index, gradient);
      return;
    }
    if (!in_turn) pull_back(index, 0, layer.units, delta(layer.first_signal));
    for (size_t unit = layer.units; in_turn && unit-- > 0;) pull_back_unit(index, unit);
    add_gradient(layer, gradient);
  }
}

/// No earlier layer needs these deltas, so each group's are used at once and never leave the cache.
template <class Real>
void TileWorker<Real>::add_last_gradient(size_t layer_index, double* gradient) {
  const PlacedLayer& layer = shape().layers()[layer_index];
  const Real* const* reads = reads_of(layer);
  for (size_t first = 0; first < layer.units; first += kGroup) {
    const size_t count = std::min(kGroup, layer.units - first);
    pull_back(layer_index, first, count, group_.data());
    kernels_->cross({group_columns_, count, reads, layer.width, tile_->padded,
                     gradient + layer.row(first), layer.width, &lookahead_});
  }
}

template <class Real>
void TileWorker<Real>::pull_back(size_t layer_index, size_t first, size_t count, Real* deltas) {
  const PlacedLayer& layer = shape().layers()[layer_index];
  const auto& readers = network_->readers(layer_index);
  kernels_->combine({delta_columns_.data() + readers.first_signal, readers.count,
                     network_->outgoing(layer_index, first), readers.stride, deltas, count,
                     tile_->padded, layer.activation, kept_for_slopes(layer, first, count)});
}

template <class Real>
void TileWorker<Real>::pull_back_unit(size_t layer_index, size_t unit) {
  const PlacedLayer& layer = shape().layers()[layer_index];
  const auto& readers = network_->readers(layer_index);
  const size_t self = layer.first_signal + unit;
  const size_t skipped = layer.cascade ? unit + 1 : 0;
  kernels_->combine({delta_columns_.data() + readers.first_signal + skipped,
                     readers.count - skipped, network_->outgoing(layer_index, unit) + skipped, 0,
                     delta(self), 1, tile_->padded, Activation::linear});
  for (const PlacedLayer& reader : shape().hidden()) {
    if (reader.activation != Activation::radial || !network_->reads(reader, layer)) continue;
    for (size_t j = &reader == &layer ? unit + 1 : 0; j < reader.units; ++j) {
      add_radial_pull(network_->unit(reader, j), self - reader.first_read, signals_[self],
                      delta(reader.first_signal + j), delta(self), tile_->padded);
    }
  }
  kernels_->finish(layer.activation, delta(self), kept_for_slopes(layer, unit, 1), 1,
                   tile_->padded);
}

template <class Real>
void TileWorker<Real>::add_gradient(const PlacedLayer& layer, double* gradient) {
  const Real* const* reads = reads_of(layer);
  if (layer.activation == Activation::radial) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      add_radial_gradient(network_->unit(layer, unit), reads + 1, layer.fan_in(unit),
                          delta(layer.first_signal + unit), tile_->padded,
                          gradient + layer.row(unit));
    }
    return;
  }
  kernels_->cross({delta_columns_.data() + layer.first_signal, layer.units, reads, layer.width,
                   tile_->padded, gradient + layer.offset, layer.width, &lookahead_, false,
                   1 + layer.reads()});
}

template <class Real>
void TileWorker<Real>::prepare_moments(size_t order) {
  derived_.reserve(order * kStride<Real>);
  derived_columns_.resize(order);
  for (size_t j = 0; j < order; ++j) derived_columns_[j] = derived_.data() + j * kStride<Real>;
}

template <class Real>
void TileWorker<Real>::add_moments(double* sums) {
  const size_t rows = tile_->padded;
  const size_t order = derived_columns_.size();
  // Every column carries the root of its row's weight.
  Real* root = derived_.data() + (order - 1) * kStride<Real>;
  for (size_t r = 0; r < rows; ++r) root[r] = std::sqrt(row_weights_[0][r]);
  Real* next = derived_.data();
  const auto append = [&](const Real* a, const Real* b) {
    kernels_->multiply(a, b, next, rows);
    return std::exchange(next, next + kStride<Real>);
  };
  const PlacedLayer& output = shape().output();
  for (size_t s = output.first_read; s < output.first_signal; ++s) append(root, signals_[s]);
  const PlacedLayer& layer = shape().hidden()[0];
  for (size_t unit = 0; unit < layer.units; ++unit) {
    Real* slopes = append(root, tile_->ones);
    kernels_->finish(layer.activation, slopes, kept_for_slopes(layer, unit, 1), 1, rows);
    for (size_t k = 0; k < shape().inputs(); ++k) append(slopes, signals_[k]);
  }
  const Real* const* columns = derived_columns_.data();
  kernels_->cross({columns, order, columns, order, rows, sums, order, &lookahead_, true});
}

template class TileWorker<double>;
template class TileWorker<float>;

}  // namespace growmlp::cpu
