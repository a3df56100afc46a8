#include <algorithm>

#include "engine/activation.hpp"
#include "launch.cuh"
#include "layers.hpp"
#include "products.hpp"

namespace growmlp::cuda {
namespace {

/// The columns that the first `count` weights after a unit's bias multiply. Those of the data
/// follow the column of ones, and are shared by all members.
template <class Real>
struct Reads {
  LinesOf<Real> shared;
  LinesOf<Real> own;

  Reads(const Batch<Real>& batch, const PlacedLayer& layer, size_t count,
        const LinesOf<Real>& units) {
    const size_t inputs = layer.first_read < batch.inputs ? batch.inputs : 0;
    shared = batch.data.slice(0, 1 + inputs);
    own = units.slice(layer.first_read + inputs - batch.inputs, count - inputs);
  }
};

template <class Real>
__global__ void activate_states(Activation activation, LinesOf<Real> states, size_t rows) {
  const size_t row = thread_x();
  if (row >= rows) return;
  Real& state = states.line(blockIdx.z, blockIdx.y)[row];
  state = activate(activation, state);
}

/// A thread takes one row through the units in turn, as a cascade needs. Units that are not radial
/// start from the product of their other weights.
template <class Real>
__global__ void compute_in_turn(Batch<Real> batch, PlacedLayer layer, LinesOf<Real> weights,
                                LinesOf<Real> states) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  for (size_t unit = 0; unit < states.count; ++unit) {
    const Real* w = weights.line(member, unit);
    Real z = 0;
    if (layer.activation == Activation::radial) {
      for (size_t k = 0; k < layer.fan_in(unit); ++k) {
        const Real gap = batch.signal(member, layer.first_read + k, row) - w[1 + k];
        z += gap * gap;
      }
      z *= -exp(w[0]);
    } else {
      z = states.line(member, unit)[row];
      for (size_t k = 0; k < unit; ++k) z += w[1 + layer.reads() + k] * states.line(member, k)[row];
    }
    states.line(member, unit)[row] = activate(layer.activation, z);
  }
}

template <class Real>
__global__ void apply_slopes(Activation activation, LinesOf<Real> states, LinesOf<Real> deltas,
                             size_t rows) {
  const size_t row = thread_x();
  if (row >= rows) return;
  deltas.line(blockIdx.z, blockIdx.y)[row] *=
      slope(activation, states.line(blockIdx.z, blockIdx.y)[row]);
}

/// The reverse of `compute_in_turn`: finishes each unit's delta and passes it to what it reads.
template <class Real>
__global__ void pull_back_in_turn(Batch<Real> batch, PlacedLayer layer, LinesOf<Real> weights) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  const bool radial = layer.activation == Activation::radial;
  for (size_t unit = layer.units; unit-- > 0;) {
    const Real* w = weights.line(member, unit);
    const size_t self = layer.first_signal + unit;
    Real& delta = batch.deltas.line(member, self - batch.inputs)[row];
    delta *= batch.slope(member, layer, unit, row);
    const Real force = radial ? -2 * exp(w[0]) * delta : delta;
    for (size_t k = radial ? 0 : layer.reads(); k < layer.fan_in(unit); ++k) {
      const size_t read = layer.first_read + k;
      if (read < batch.inputs) continue;
      batch.deltas.line(member, read - batch.inputs)[row] +=
          force * (radial ? batch.signal(member, read, row) - w[1 + k] : w[1 + k]);
    }
  }
}

/// One block sums one weight's gradient: x is the weight, y the unit.
template <class Real>
__global__ void add_radial_gradient(Batch<Real> batch, PlacedLayer layer, LinesOf<Real> weights,
                                    Lines gradient) {
  const size_t member = blockIdx.z;
  const size_t unit = blockIdx.y;
  const size_t index = blockIdx.x;
  if (index > layer.fan_in(unit)) return;
  const Real* w = weights.line(member, unit);
  const Real* delta = batch.deltas.line(member, layer.first_signal + unit - batch.inputs);
  double sum = 0;
  for (size_t row = threadIdx.x; row < batch.rows; row += blockDim.x) {
    if (index > 0) {
      sum += 2 * delta[row] * (batch.signal(member, layer.first_read + index - 1, row) - w[index]);
      continue;
    }
    for (size_t k = 0; k < layer.fan_in(unit); ++k) {
      const Real gap = batch.signal(member, layer.first_read + k, row) - w[1 + k];
      sum -= delta[row] * gap * gap;
    }
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) gradient.line(member, unit)[index] += exp(w[0]) * sum;
}

template <class Real>
void finish_deltas(const Context<Real>& context, const PlacedLayer& layer) {
  const Batch<Real>& batch = context.batch;
  if (layer.cascade || layer.activation == Activation::radial || !only_rises(layer.activation)) {
    launch(context.stream, {batch.rows, 1, batch.members}, pull_back_in_turn<Real>, batch, layer,
           batch.weights_of(layer));
  } else if (layer.activation != Activation::linear) {
    launch(context.stream, {batch.rows, layer.units, batch.members}, apply_slopes<Real>,
           layer.activation, batch.states_of(layer), batch.deltas_of(layer), batch.rows);
  }
}

template <class Real>
void add_gradient(const Context<Real>& context, const PlacedLayer& layer, const Lines& all) {
  const Batch<Real>& batch = context.batch;
  const Lines gradient = all.rows_of(layer);
  if (layer.activation == Activation::radial) {
    launch(context.stream,
           {layer.width * kBlockThreads, layer.units, batch.members, kBlockThreads + kPartialSums},
           add_radial_gradient<Real>, batch, layer, batch.weights_of(layer), gradient);
    return;
  }
  const Reads<Real> reads(batch, layer, layer.width - 1, batch.states);
  cross(context, batch.deltas_of(layer), reads.shared, gradient);
  cross(context, batch.deltas_of(layer), reads.own, gradient.from(reads.shared.count));
}

/// A hidden unit may have several readers, which all add to its delta.
__global__ void weigh_deltas(Batch<double> batch, size_t first_output) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  double& delta = batch.deltas.line(blockIdx.z, blockIdx.y)[row];
  delta = blockIdx.y >= first_output && batch.trains_on(blockIdx.z, row)
              ? delta * batch.row_weight(row)
              : 0;
}

__global__ void copy_narrowed(Lines from, LinesOf<float> to) {
  const size_t index = thread_x();
  if (index < to.stride)
    to.line(blockIdx.z, 0)[index] = static_cast<float>(from.line(blockIdx.z, 0)[index]);
}

__global__ void copy_rows_narrowed(Batch<double> from, Batch<float> to) {
  const size_t row = thread_x();
  if (row >= to.rows) return;
  for (size_t c = 0; c < to.data.count; ++c)
    to.data.line(0, c)[row] = row < from.rows ? static_cast<float>(from.data.line(0, c)[row]) : 0;
  to.parts[row] = row < from.rows ? from.parts[row] : 0;
}

}  // namespace

void narrow_rows(const Stream& stream, const Batch<double>& from, const Batch<float>& to) {
  launch(stream, {to.rows, 1, 1}, copy_rows_narrowed, from, to);
}

void narrow_weights(const Context<float>& context) {
  const Batch<float>& batch = context.batch;
  launch(context.stream, {batch.weights.stride, 1, batch.members}, copy_narrowed,
         batch.recorded_weights(), batch.weights);
}

template <class Real>
void compute_units(const Context<Real>& context, const PlacedLayer& layer,
                   const LinesOf<Real>& weights, const LinesOf<Real>& states) {
  const Batch<Real>& batch = context.batch;
  if (layer.activation != Activation::radial) {
    const Reads<Real> reads(batch, layer, layer.reads(), batch.states);
    combine(context, reads.shared, weights, states, Output::replace);
    combine(context, reads.own, weights.from(reads.shared.count), states, Output::add);
  }
  if (layer.cascade || layer.activation == Activation::radial) {
    launch(context.stream, {batch.rows, 1, batch.members}, compute_in_turn<Real>, batch, layer,
           weights, states);
  } else if (layer.activation != Activation::linear) {
    launch(context.stream, {batch.rows, states.count, batch.members}, activate_states<Real>,
           layer.activation, states, batch.rows);
  }
}

template <class Real>
void compute_layer(const Context<Real>& context, const PlacedLayer& layer) {
  compute_units(context, layer, context.batch.weights_of(layer), context.batch.states_of(layer));
}

template <class Real>
void compute_hidden(const Context<Real>& context, const Architecture& shape) {
  for (const PlacedLayer& layer : shape.hidden()) compute_layer(context, layer);
}

void set_output_deltas(const Context<double>& context, const Architecture& shape,
                       const Lines& mixing) {
  const Batch<double>& batch = context.batch;
  const PlacedLayer& output = shape.output();
  const Reads<double> reads(batch, output, output.reads(), batch.states);
  const Lines deltas = batch.deltas_of(output);
  combine(context, reads.shared, mixing, deltas, Output::replace);
  combine(context, reads.own, mixing.from(reads.shared.count), deltas, Output::add);
  combine(context, batch.data.slice(1 + batch.inputs, batch.targets), mixing.from(output.width),
          deltas, Output::add);
  launch(context.stream, {batch.rows, shape.signal_count() - batch.inputs, batch.members},
         weigh_deltas, batch, output.first_signal - batch.inputs);
}

template <class Real>
void back_propagate(const Context<Real>& context, const Architecture& shape, const Request& request,
                    const Lines& gradient) {
  const Batch<Real>& batch = context.batch;
  for (size_t index = shape.layers().size(); index-- > request.frozen_layers;) {
    const PlacedLayer& layer = shape.layers()[index];
    const bool is_output = index == shape.hidden().size();
    finish_deltas(context, layer);
    if (!is_output || request.objective != Objective::criterion) {
      add_gradient(context, layer, gradient);
    }
    if (index == request.frozen_layers || layer.activation == Activation::radial) continue;
    // With several hidden layers the caller has cleared the deltas, for each may have many readers.
    const Reads<Real> reads(batch, layer, layer.reads(), batch.deltas);
    combine_transposed(context, batch.deltas_of(layer),
                       batch.weights_of(layer).from(reads.shared.count), reads.own,
                       shape.hidden().size() > 1 ? Output::add : Output::replace);
  }
}

template void compute_units(const Context<double>&, const PlacedLayer&, const LinesOf<double>&,
                            const LinesOf<double>&);
template void compute_units(const Context<float>&, const PlacedLayer&, const LinesOf<float>&,
                            const LinesOf<float>&);
template void compute_layer(const Context<double>&, const PlacedLayer&);
template void compute_layer(const Context<float>&, const PlacedLayer&);
template void compute_hidden(const Context<double>&, const Architecture&);
template void compute_hidden(const Context<float>&, const Architecture&);
template void back_propagate(const Context<double>&, const Architecture&, const Request&,
                             const Lines&);
template void back_propagate(const Context<float>&, const Architecture&, const Request&,
                             const Lines&);

}  // namespace growmlp::cuda
