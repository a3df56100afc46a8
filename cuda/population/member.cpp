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
DeviceMember<Real>::DeviceMember(const CurvedNetwork& network, const Schedule* schedule, bool wide,
                                 Image& image, std::shared_ptr<Buffer> memory)
    : layout_(network, schedule),
      program_(schedule == nullptr ? prediction_program(layout_)
                                   : training_program(layout_, schedule->batch_rows, wide)),
      wide_(wide),
      mask_(network.network.shape.mask()),
      memory_(std::move(memory)) {
  std::vector<Real> state(layout_.size);
  write_layers(network.network, state);
  if (schedule != nullptr)
    write_masks(network.network.shape, state.data() + place_of(layout_.layers[0].mask, 0, 0));
  std::vector<unsigned> segment_curves;
  for (const auto& [input, curve] : network.curves) {
    const auto first = static_cast<unsigned>(segment_curves.size() * kSegmentBins);
    const auto bins = static_cast<unsigned>(curve.knots.size() - 1);
    write_curve<Real>(curve, layout_.bins, first, state);
    segment_curves.insert(segment_curves.end(), divide_up(bins, kSegmentBins), curves_.size());
    curves_.push_back({static_cast<unsigned>(input), first, bins,
                       std::reduce(curve.heights.begin(), curve.heights.end()) / (bins + 1)});
  }
  state_offset_ = image.append<Real>(state);
  stages_offset_ = image.append<Stage>(program_.stages);
  curves_offset_ = image.append<CurvePlace>(curves_);
  segments_offset_ = image.append<unsigned>(segment_curves);
  order_offset_ = image.append<BatchOrder>(std::array{BatchOrder{}});
}

template <class Real>
template <class Visit>
void DeviceMember<Real>::for_each_weight(const Architecture& shape, const Visit& visit) const {
  for (size_t l = 0; l < layout_.layers.size(); ++l) {
    const PlacedLayer& layer = shape.layers()[l];
    for (size_t unit = 0; unit < layer.units; ++unit) {
      for (size_t k = 0; k < layer.width; ++k) {
        visit(layout_.layers[l], layer.row(unit) + k, unit,
              device_column(k, layer.width, l == 0 ? layout_.curves : 0));
      }
    }
  }
}

template <class Real>
void DeviceMember<Real>::write_layers(const Network& network, std::span<Real> state) const {
  for_each_weight(
      network.shape, [&](const LayerState& layer, size_t i, size_t unit, size_t column) {
        state[place_of(layer.weights, unit, column)] = static_cast<Real>(network.weights[i]);
      });
  for (size_t k = 0; layout_.scales.exists() && k < layout_.layers[0].width; ++k)
    state[place_of(layout_.scales, 0, k)] = 1;
  // Each basis starts as the identity, in the host's order of the columns.
  for (const LayerState& layer : layout_.layers) {
    const size_t curves = &layer == layout_.layers.data() ? layout_.curves : 0;
    for (size_t k = 0; layer.left.basis.exists() && k < layer.units; ++k)
      state[place_of(layer.left.basis, k, k)] = 1;
    for (size_t k = 0; layer.right.basis.exists() && k < layer.width; ++k)
      state[place_of(layer.right.basis, k, device_column(k, layer.width, curves))] = 1;
  }
}

template <class Real>
void DeviceMember<Real>::write_masks(const Architecture& shape, Real* first_mask) const {
  const size_t start = place_of(layout_.layers[0].mask, 0, 0);
  for_each_weight(shape, [&](const LayerState& layer, size_t i, size_t unit, size_t column) {
    first_mask[place_of(layer.mask, unit, column) - start] = shape.has_weight(i) ? 1 : 0;
  });
}

template <class Real>
Task<Real> DeviceMember<Real>::task() const {
  return {.stages = on_device<Stage>(stages_offset_),
          .ends = program_.ends,
          .state = on_device<Real>(state_offset_),
          .curves = on_device<CurvePlace>(curves_offset_),
          .curve_count = layout_.curves,
          .segment_curves = on_device<unsigned>(segments_offset_),
          .batch_rows = program_.batch_rows,
          .order = on_device<BatchOrder>(order_offset_)};
}

template <class Real>
void DeviceMember<Real>::set_mask(const Queue& stream, const Architecture& shape) {
  if (shape.mask() == mask_) return;
  mask_ = shape.mask();
  const size_t start = place_of(layout_.layers[0].mask, 0, 0);
  staged_masks_.resize(layout_.masks_end - start);
  write_masks(shape, staged_masks_.data());
  stream.upload(on_device<Real>(state_offset_) + start, staged_masks_.data(), staged_masks_.size());
}

template <class Real>
bool DeviceMember<Real>::report(const Real* state, Trainee& member) const {
  CurvedNetwork learned = member.learned;
  std::vector<double> saliency(learned.network.weights.size());
  double total = 0;
  for_each_weight(
      learned.network.shape, [&](const LayerState& layer, size_t i, size_t unit, size_t column) {
        const double weight =
            learned.network.shape.has_weight(i) ? state[place_of(layer.weights, unit, column)] : 0;
        const bool scaled = layout_.scales.exists() && &layer == layout_.layers.data();
        total += learned.network.weights[i] =
            weight * (scaled ? state[place_of(layout_.scales, 0, column)] : 1);
        saliency[i] = weight * weight * state[place_of(layer.fisher, unit, column)];
      });
  for (size_t c = 0; c < curves_.size(); ++c) {
    const Real* heights = state + place_of(layout_.bins, kHeights, curves_[c].first_bin);
    const size_t last = curves_[c].bins - 1;
    std::vector<double>& all = learned.curves[c].curve.heights;
    std::copy_n(heights, curves_[c].bins, all.begin());
    all.back() = all[last] + state[place_of(layout_.bins, kRises, curves_[c].first_bin + last)];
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
