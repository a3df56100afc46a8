#include "training/member.hpp"

#include <bit>
#include <numeric>
#include <utility>

namespace growmlp::cpu {
namespace {

/// Calls visit(position in a Network's weights, position in a TrainedLayer's matrices).
template <class Visit>
void for_each_weight(const PlacedLayer& layer, size_t stride, const Visit& visit) {
  for (size_t unit = 0; unit < layer.units; ++unit) {
    for (size_t k = 0; k < layer.width; ++k) visit(layer.row(unit) + k, k * stride + unit);
  }
}

}  // namespace

template <class Real>
PackedMember<Real>::PackedMember(const CurvedNetwork& start, const Schedule* schedule) {
  const Architecture& shape = start.network.shape;
  for (const PlacedLayer& layer : shape.layers()) add_layer(start.network, layer, schedule);
  masks_.resize(layers_.size());
  curves_.reserve(start.curves.size());
  const InputCurve* last = nullptr;
  for (const InputCurve& each : start.curves) {
    if (last == nullptr || last->input != each.input || last->curve.knots != each.curve.knots)
      add_group(each);
    add_curve(each.curve);
    last = &each;
  }
  size_t share_size = 0;
  for (TrainedLayer<Real>& layer : layers_)
    layer.share_offset = std::exchange(share_size, share_size + layer.reads * layer.stride);
  for (CurveGroup<Real>& group : groups_)
    group.share_offset = std::exchange(share_size, share_size + (2 + group.count) * kBatchTile);
  const size_t reads = layers_[0].reads;
  view_ = {shape.inputs() - curves_.size(),
           layers_.data(),
           layers_.size(),
           groups_.data(),
           groups_.size(),
           allocate(reads),
           allocate(reads),
           allocate(reads),
           allocate(reads),
           share_size};
  std::fill_n(view_.scales, reads, Real{1});
}

template <class Real>
Real* PackedMember<Real>::allocate(size_t count) {
  constexpr size_t kOverrun = 32;
  memory_.emplace_back().reserve(count + kOverrun);
  return memory_.back().data();
}

template <class Real>
void PackedMember<Real>::add_layer(const Network& network, const PlacedLayer& placed,
                                   const Schedule* schedule) {
  TrainedLayer<Real>& layer = layers_.emplace_back();
  layer.reads = placed.width;
  layer.units = placed.units;
  layer.stride = padded<Real>(placed.units);
  layer.activation = placed.activation;
  const size_t size = padded<Real>(layer.reads) * layer.stride;
  layer.applied = layer.weights = allocate(size);
  for_each_weight(placed, layer.stride, [&](size_t from, size_t to) {
    layer.weights[to] = static_cast<Real>(network.weights[from]);
  });
  if (schedule == nullptr) return;
  for (Real** matrix : {&layer.gradient, &layer.mean, &layer.square, &layer.fisher})
    *matrix = allocate(size);
  if (layers_.size() == 1 && schedule->scale_rate != 0) {
    layer.applied = allocate(size);
    std::copy_n(layer.weights, size, layer.applied);
  }
  if (!schedule->preconditioned) return;
  layer.read_basis = identity(layer.reads);
  layer.unit_basis = identity(layer.units);
}

template <class Real>
Basis<Real> PackedMember<Real>::identity(size_t size) {
  if (size < 2 || size > kLongestBasis) return {};
  const size_t stride = padded<Real>(size);
  const Basis<Real> basis{size, stride, allocate(stride * stride), allocate(stride * stride),
                          allocate(stride * stride)};
  for (size_t i = 0; i < size; ++i) basis.rows[i * stride + i] = basis.columns[i * stride + i] = 1;
  return basis;
}

template <class Real>
void PackedMember<Real>::add_group(const InputCurve& first) {
  const std::vector<double>& knots = first.curve.knots;
  const size_t bins = knots.size() - 1;
  const size_t leaves = std::bit_ceil(bins);
  const CurveGroup<Real> group{first.input,
                               bins,
                               static_cast<size_t>(std::countr_zero(leaves)),
                               allocate(leaves),
                               allocate(bins),
                               allocate(bins),
                               allocate(bins),
                               curves_.data() + curves_.size(),
                               0,
                               0};
  for (size_t nodes = 1; nodes < leaves; nodes *= 2) {
    for (size_t node = 0; node < nodes; ++node) {
      // No input is at or beyond a NaN, so the search never leaves the bins.
      const size_t knot = (2 * node + 1) * (leaves / nodes / 2);
      group.tree[nodes + node] = knot < bins ? static_cast<Real>(knots[knot]) : NAN;
    }
  }
  for (size_t bin = 0; bin < bins; ++bin) {
    group.left_knots[bin] = static_cast<Real>(knots[bin]);
    group.inverse_widths[bin] = static_cast<Real>(1 / (knots[bin + 1] - knots[bin]));
    group.shares_right[bin] = static_cast<Real>(bins - bin) / static_cast<Real>(knots.size());
  }
  groups_.push_back(group);
}

template <class Real>
void PackedMember<Real>::add_curve(const Curve& curve) {
  const std::vector<double>& heights = curve.heights;
  const size_t bins = heights.size() - 1;
  const double mean =
      std::accumulate(heights.begin(), heights.end(), 0.0) / static_cast<double>(heights.size());
  curves_.push_back({allocate(bins), allocate(bins), allocate(bins), allocate(bins), allocate(bins),
                     allocate(bins), static_cast<Real>(mean)});
  for (size_t bin = 0; bin < bins; ++bin) {
    curves_.back().left_heights[bin] = static_cast<Real>(heights[bin]);
    curves_.back().rises[bin] = static_cast<Real>(heights[bin + 1] - heights[bin]);
  }
  ++groups_.back().count;
}

template <class Real>
void PackedMember<Real>::set_mask(const Architecture& shape) {
  for (size_t l = 0; l < layers_.size(); ++l) {
    TrainedLayer<Real>& layer = layers_[l];
    layer.mask = nullptr;
    if (shape.mask().empty()) continue;
    if (masks_[l] == nullptr) masks_[l] = allocate(layer.reads * layer.stride);
    layer.mask = masks_[l];
    for_each_weight(shape.layers()[l], layer.stride, [&](size_t from, size_t to) {
      masks_[l][to] = shape.mask()[from];
      layer.weights[to] *= layer.mask[to];
      layer.applied[to] *= layer.mask[to];
    });
  }
}

template <class Real>
bool PackedMember<Real>::is_finite() const {
  const auto finite = [](const Real* values, size_t count) {
    return std::all_of(values, values + count, [](Real value) { return std::isfinite(value); });
  };
  return std::ranges::all_of(layers_,
                             [&](const auto& layer) {
                               return finite(layer.applied, layer.reads * layer.stride);
                             }) &&
         std::ranges::all_of(curves_,
                             [&](const auto& curve) { return finite(curve.left_heights, 1); });
}

template <class Real>
void PackedMember<Real>::write_to(Trainee& member) const {
  Network& network = member.learned.network;
  member.saliency.resize(network.weights.size());
  for (size_t l = 0; l < layers_.size(); ++l) {
    const TrainedLayer<Real>& layer = layers_[l];
    for_each_weight(network.shape.layers()[l], layer.stride, [&](size_t to, size_t from) {
      const double weight = layer.weights[from];
      network.weights[to] = layer.applied[from];
      member.saliency[to] = weight * weight * layer.fisher[from];
    });
  }
  for (size_t c = 0; c < curves_.size(); ++c) {
    std::vector<double>& heights = member.learned.curves[c].curve.heights;
    const size_t bins = heights.size() - 1;
    std::copy_n(curves_[c].left_heights, bins, heights.begin());
    heights[bins] = heights[bins - 1] + curves_[c].rises[bins - 1];
  }
}

template class PackedMember<double>;
template class PackedMember<float>;

}  // namespace growmlp::cpu
