// Views of device memory, passed by value to kernels.
#pragma once

#include <cstdint>

#include "device.hpp"
#include "engine/activation.hpp"
#include "growmlp/backend.hpp"

namespace growmlp::cuda {

/// `count` runs of numbers for each member: columns of row values, or rows of weights or sums.
template <class Real>
struct LinesOf {
  Real* data = nullptr;
  size_t count = 0;
  size_t stride = 0;
  /// Zero if all members share them.
  size_t member_stride = 0;

  GROWMLP_ANYWHERE Real* line(size_t member, size_t index) const {
    return data + member * member_stride + index * stride;
  }
  LinesOf slice(size_t first, size_t length) const {
    return {data + first * stride, length, stride, member_stride};
  }
  /// A layer's rows, in what is laid out as a network's weights.
  LinesOf rows_of(const PlacedLayer& layer) const {
    return {data + layer.offset, layer.units, layer.width, member_stride};
  }
  /// The same lines, less their first `skipped` numbers.
  LinesOf from(size_t skipped) const { return {data + skipped, count, stride, member_stride}; }
};
using Lines = LinesOf<double>;

/// What is uploaded for each member: these, its fold's offsets and scales, then its weights.
enum RecordField : std::uint8_t { kRidge, kDecay, kTrainingWeight, kTrainingParts, kRecordFields };

/// A group of members on one tile of rows.
template <class Real>
struct Batch {
  size_t members = 0;
  size_t inputs = 0;
  size_t targets = 0;
  /// A whole number of chunks. Padding rows have a weight of zero.
  size_t rows = 0;
  size_t chunk_rows = 0;
  /// Columns of ones, inputs, targets and row weights.
  LinesOf<Real> data;
  std::uint8_t* parts = nullptr;
  Lines records;
  /// In float64, those in the records. In float32, a copy.
  LinesOf<Real> weights;
  /// A column for each unit, hidden or output.
  LinesOf<Real> states;
  LinesOf<Real> deltas;

  GROWMLP_ANYWHERE double field(size_t member, RecordField which) const {
    return records.line(member, 0)[which];
  }
  GROWMLP_ANYWHERE Real signal(size_t member, size_t index, size_t row) const {
    return index < inputs ? data.line(0, 1 + index)[row] : states.line(member, index - inputs)[row];
  }
  /// Of a unit whose state has been computed.
  GROWMLP_ANYWHERE Real slope(size_t member, const PlacedLayer& layer, size_t unit,
                              size_t row) const {
    if (only_rises(layer.activation))
      return slope_from(layer.activation, signal(member, layer.first_signal + unit, row));
    const Real* w = weights.line(member, 0) + layer.row(unit);
    Real z = w[0];
    for (size_t k = 0; k < layer.fan_in(unit); ++k)
      z += w[1 + k] * signal(member, layer.first_read + k, row);
    return slope_at(layer.activation, z);
  }
  GROWMLP_ANYWHERE double target(size_t index, size_t row) const {
    return data.line(0, 1 + inputs + index)[row];
  }
  GROWMLP_ANYWHERE double coded_target(size_t member, size_t index, size_t row) const {
    const double* offsets = records.line(member, 0) + kRecordFields;
    return (target(index, row) - offsets[index]) * offsets[targets + index];
  }
  GROWMLP_ANYWHERE double row_weight(size_t row) const {
    return data.line(0, 1 + inputs + targets)[row];
  }
  GROWMLP_ANYWHERE bool trains_on(size_t member, size_t row) const {
    return ((static_cast<std::uint32_t>(field(member, kTrainingParts)) >> parts[row]) & 1U) != 0;
  }

  LinesOf<Real> ones() const { return data.slice(0, 1); }
  Lines recorded_weights() const { return records.from(kRecordFields + 2 * targets); }
  LinesOf<Real> weights_of(const PlacedLayer& layer) const { return weights.rows_of(layer); }
  LinesOf<Real> states_of(const PlacedLayer& layer) const {
    return states.slice(layer.first_signal - inputs, layer.units);
  }
  LinesOf<Real> deltas_of(const PlacedLayer& layer) const {
    return deltas.slice(layer.first_signal - inputs, layer.units);
  }
};

}  // namespace growmlp::cuda
