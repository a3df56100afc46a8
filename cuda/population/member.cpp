#include "population/member.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace growmlp::cuda {
namespace {

size_t place_of(Matrix matrix, size_t row, size_t column) {
  return matrix.offset - Matrix::kState + row * matrix.stride + column;
}

/// Where a unit's k-th weight lies on the device. Its last `curves` weights move to the front.
size_t device_column(size_t k, size_t width, size_t curves) {
  return k == 0 ? width - 1 : (k - 1 + curves) % (width - 1);
}

template <class Real>
void write_curve(const Curve& curve, Matrix bins, size_t first, std::span<Real> state) {
  for (size_t bin = 0; bin + 1 < curve.knots.size(); ++bin) {
    const auto set = [&](BinRow row, double value) {
      state[place_of(bins, row, first + bin)] = static_cast<Real>(value);
    };
    set(kHeights, curve.heights[bin]);
    set(kRises, curve.heights[bin + 1] - curve.heights[bin]);
    set(kKnots, curve.knots[bin]);
    set(kInverseWidths, std::min<double>(1 / (curve.knots[bin + 1] - curve.knots[bin]),
                                         std::numeric_limits<Real>::max()));
  }
}

}  // namespace

template <class Real>
DeviceMember<Real>::DeviceMember(const CurvedNetwork& network, Program program, Image& image,
                                 std::shared_ptr<Buffer> memory)
    : program_(std::move(program)),
      mask_(network.network.shape.mask()),
      memory_(std::move(memory)) {
  std::vector<Real> state(program_.state_size);
  write_layers(network.network, state);
  if (const Matrix mask = program_.layers[0].mask; mask.exists())
    write_masks(network.network.shape, state.data() + place_of(mask, 0, 0));
  for (size_t c = 0; c < network.curves.size(); ++c) {
    write_curve<Real>(network.curves[c].curve, program_.places.bins, program_.curves[c].first_bin,
                      state);
  }
  state_offset_ = image.append<Real>(state);
  jobs_offset_ = image.append<Job>(program_.jobs);
  layers_offset_ = image.append<LayerPlace>(program_.layers);
  curves_offset_ = image.append<CurvePlace>(program_.curves);
  order_offset_ = image.append<BatchOrder>(std::array<BatchOrder, 2>{});
}

template <class Real>
template <class Visit>
void DeviceMember<Real>::for_each_weight(const Architecture& shape, const Visit& visit) const {
  for (size_t l = 0; l < program_.layers.size(); ++l) {
    const PlacedLayer& layer = shape.layers()[l];
    for (size_t unit = 0; unit < layer.units; ++unit) {
      for (size_t k = 0; k < layer.width; ++k) {
        visit(program_.layers[l], layer.row(unit) + k, unit,
              device_column(k, layer.width, l == 0 ? program_.curves.size() : 0));
      }
    }
  }
}

template <class Real>
void DeviceMember<Real>::write_layers(const Network& network, std::span<Real> state) const {
  for_each_weight(
      network.shape, [&](const LayerPlace& layer, size_t i, size_t unit, size_t column) {
        state[place_of(layer.weights, unit, column)] = static_cast<Real>(network.weights[i]);
      });
  const LayerPlace& first = program_.layers[0];
  for (size_t k = 0; first.scales.exists() && k < first.width; ++k)
    state[place_of(first.scales, 0, k)] = 1;
  // Each basis starts as the identity, in the host's order of the columns.
  for (size_t l = 0; l < program_.bases.size(); ++l) {
    const LayerPlace& layer = program_.layers[l];
    const auto [left, right] = program_.bases[l];
    const size_t curves = l == 0 ? program_.curves.size() : 0;
    for (size_t k = 0; left.exists() && k < layer.units; ++k) state[place_of(left, k, k)] = 1;
    for (size_t k = 0; right.exists() && k < layer.width; ++k)
      state[place_of(right, k, device_column(k, layer.width, curves))] = 1;
  }
}

template <class Real>
void DeviceMember<Real>::write_masks(const Architecture& shape, Real* first_mask) const {
  const size_t start = place_of(program_.layers[0].mask, 0, 0);
  for_each_weight(shape, [&](const LayerPlace& layer, size_t i, size_t unit, size_t column) {
    first_mask[place_of(layer.mask, unit, column) - start] = shape.has_weight(i) ? 1 : 0;
  });
}

template <class Real>
Task<Real> DeviceMember<Real>::task() const {
  Task<Real> task{program_.places};
  task.state = on_device<Real>(state_offset_);
  task.layers = on_device<LayerPlace>(layers_offset_);
  task.curves = on_device<CurvePlace>(curves_offset_);
  task.order = on_device<BatchOrder>(order_offset_);
  return task;
}

template <class Real>
void DeviceMember<Real>::set_mask(const Queue& stream, const Architecture& shape) {
  if (shape.mask() == mask_) return;
  mask_ = shape.mask();
  const size_t start = place_of(program_.layers[0].mask, 0, 0);
  staged_masks_.resize(program_.masks_end - start);
  write_masks(shape, staged_masks_.data());
  stream.upload(on_device<Real>(state_offset_) + start, staged_masks_.data(), staged_masks_.size());
}

template <class Real>
bool DeviceMember<Real>::report(const Real* state, Trainee& member) const {
  CurvedNetwork learned = member.learned;
  std::vector<double> saliency(learned.network.weights.size());
  double total = 0;
  for_each_weight(
      learned.network.shape, [&](const LayerPlace& layer, size_t i, size_t unit, size_t column) {
        const double weight =
            learned.network.shape.has_weight(i) ? state[place_of(layer.weights, unit, column)] : 0;
        total += learned.network.weights[i] =
            weight * (layer.scales.exists() ? state[place_of(layer.scales, 0, column)] : 1);
        saliency[i] = weight * weight * state[place_of(layer.fisher, unit, column)];
      });
  for (size_t c = 0; c < program_.curves.size(); ++c) {
    const Real* heights =
        state + place_of(program_.places.bins, kHeights, program_.curves[c].first_bin);
    const size_t last = program_.curves[c].bins - 1;
    std::vector<double>& all = learned.curves[c].curve.heights;
    std::copy_n(heights, program_.curves[c].bins, all.begin());
    all.back() = all[last] +
                 state[place_of(program_.places.bins, kRises, program_.curves[c].first_bin + last)];
    total += std::reduce(all.begin(), all.end());
  }
  if (!std::isfinite(total)) return false;
  member.learned = std::move(learned);
  member.saliency = std::move(saliency);
  return true;
}

template class DeviceMember<double>;
template class DeviceMember<float>;

}  // namespace growmlp::cuda
