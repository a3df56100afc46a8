#include <algorithm>

#include "launch.cuh"
#include "layers.hpp"
#include "products.hpp"

namespace growmlp::cuda {
namespace {

/// The columns that the first `count` weights after a unit's bias multiply. Those of the data
/// follow the column of ones, and are shared by all members.
struct Reads {
  Lines shared;
  Lines own;

  Reads(const Batch& batch, const PlacedLayer& layer, size_t count, const Lines& units) {
    const size_t inputs = layer.first_read < batch.inputs ? batch.inputs : 0;
    shared = batch.data.slice(0, 1 + inputs);
    own = units.slice(layer.first_read + inputs - batch.inputs, count - inputs);
  }
};

__global__ void activate_states(Activation activation, Lines states, size_t rows) {
  const size_t row = thread_x();
  if (row >= rows) return;
  double& state = states.line(blockIdx.z, blockIdx.y)[row];
  state = activate(activation, state);
}

/// A thread takes one row through the units in turn, as a cascade needs. Units that are not radial
/// start from the product of their other weights.
__global__ void compute_in_turn(Batch batch, PlacedLayer layer, Lines weights, Lines states) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  for (size_t unit = 0; unit < states.count; ++unit) {
    const double* w = weights.line(member, unit);
    double z = 0;
    if (layer.activation == Activation::radial) {
      for (size_t k = 0; k < layer.fan_in(unit); ++k) {
        const double gap = batch.signal(member, layer.first_read + k, row) - w[1 + k];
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

__global__ void apply_slopes(Activation activation, Lines states, Lines deltas, size_t rows) {
  const size_t row = thread_x();
  if (row >= rows) return;
  deltas.line(blockIdx.z, blockIdx.y)[row] *=
      slope(activation, states.line(blockIdx.z, blockIdx.y)[row]);
}

/// The reverse of `compute_in_turn`: finishes each unit's delta and passes it to what it reads.
__global__ void pull_back_in_turn(Batch batch, PlacedLayer layer, Lines weights) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  const bool radial = layer.activation == Activation::radial;
  for (size_t unit = layer.units; unit-- > 0;) {
    const double* w = weights.line(member, unit);
    const size_t self = layer.first_signal + unit;
    double& delta = batch.deltas.line(member, self - batch.inputs)[row];
    delta *= slope(layer.activation, batch.signal(member, self, row));
    const double force = radial ? -2 * exp(w[0]) * delta : delta;
    for (size_t k = radial ? 0 : layer.reads(); k < layer.fan_in(unit); ++k) {
      const size_t read = layer.first_read + k;
      if (read < batch.inputs) continue;
      batch.deltas.line(member, read - batch.inputs)[row] +=
          force * (radial ? batch.signal(member, read, row) - w[1 + k] : w[1 + k]);
    }
  }
}

/// One block sums one weight's gradient: x is the weight, y the unit.
__global__ void add_radial_gradient(Batch batch, PlacedLayer layer, Lines weights, Lines gradient) {
  const size_t member = blockIdx.z;
  const size_t unit = blockIdx.y;
  const size_t index = blockIdx.x;
  if (index > layer.fan_in(unit)) return;
  const double* w = weights.line(member, unit);
  const double* delta = batch.deltas.line(member, layer.first_signal + unit - batch.inputs);
  double sum = 0;
  for (size_t row = threadIdx.x; row < batch.rows; row += blockDim.x) {
    if (index > 0) {
      sum += 2 * delta[row] * (batch.signal(member, layer.first_read + index - 1, row) - w[index]);
      continue;
    }
    for (size_t k = 0; k < layer.fan_in(unit); ++k) {
      const double gap = batch.signal(member, layer.first_read + k, row) - w[1 + k];
      sum -= delta[row] * gap * gap;
    }
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) gradient.line(member, unit)[index] += exp(w[0]) * sum;
}

void finish_deltas(const Context& context, const PlacedLayer& layer) {
  const Batch& batch = context.batch;
  if (layer.cascade || layer.activation == Activation::radial) {
    launch(context.stream, {batch.rows, 1, batch.members}, pull_back_in_turn, batch, layer,
           batch.weights_of(layer));
  } else if (layer.activation != Activation::linear) {
    launch(context.stream, {batch.rows, layer.units, batch.members}, apply_slopes, layer.activation,
           batch.states_of(layer), batch.deltas_of(layer), batch.rows);
  }
}

void add_gradient(const Context& context, const PlacedLayer& layer, const Lines& all) {
  const Batch& batch = context.batch;
  const Lines gradient{all.data + layer.offset, layer.units, layer.width, all.member_stride};
  if (layer.activation == Activation::radial) {
    launch(context.stream, {layer.width * kBlockThreads, layer.units, batch.members, kBlockThreads},
           add_radial_gradient, batch, layer, batch.weights_of(layer), gradient);
    return;
  }
  const Reads reads(batch, layer, layer.width - 1, batch.states);
  cross(context, batch.deltas_of(layer), reads.shared, gradient);
  cross(context, batch.deltas_of(layer), reads.own, gradient.from(reads.shared.count));
}

}  // namespace

void compute_units(const Context& context, const PlacedLayer& layer, const Lines& weights,
                   const Lines& states) {
  const Batch& batch = context.batch;
  if (layer.activation != Activation::radial) {
    const Reads reads(batch, layer, layer.reads(), batch.states);
    combine(context, reads.shared, weights, states, Output::replace);
    combine(context, reads.own, weights.from(reads.shared.count), states, Output::add);
  }
  if (layer.cascade || layer.activation == Activation::radial) {
    launch(context.stream, {batch.rows, 1, batch.members}, compute_in_turn, batch, layer, weights,
           states);
  } else if (layer.activation != Activation::linear) {
    launch(context.stream, {batch.rows, states.count, batch.members}, activate_states,
           layer.activation, states, batch.rows);
  }
}

void compute_layer(const Context& context, const PlacedLayer& layer) {
  compute_units(context, layer, context.batch.weights_of(layer), context.batch.states_of(layer));
}

void compute_hidden(const Context& context, const Architecture& shape) {
  for (const PlacedLayer& layer : shape.hidden()) compute_layer(context, layer);
}

void back_propagate(const Context& context, const Architecture& shape, const Request& request,
                    const Lines& gradient) {
  const Batch& batch = context.batch;
  for (size_t index = shape.layers().size(); index-- > request.frozen_layers;) {
    const PlacedLayer& layer = shape.layers()[index];
    const bool is_output = index == shape.hidden().size();
    finish_deltas(context, layer);
    if (!is_output || request.objective != Objective::criterion) {
      add_gradient(context, layer, gradient);
    }
    if (index == request.frozen_layers || layer.activation == Activation::radial) continue;
    // With several hidden layers the caller has cleared the deltas, for each may have many readers.
    const Reads reads(batch, layer, layer.reads(), batch.deltas);
    combine_transposed(context, batch.deltas_of(layer),
                       batch.weights_of(layer).from(reads.shared.count), reads.own,
                       shape.hidden().size() > 1 ? Output::add : Output::replace);
  }
}

}  // namespace growmlp::cuda
