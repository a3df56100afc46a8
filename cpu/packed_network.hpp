#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "growmlp/network.hpp"

namespace growmlp::cpu {

/// One member's weights in the kernels' precision, and transposed for back-propagation.
template <class Real>
class PackedNetwork {
 public:
  /// The run of later units that may read a hidden layer, and where its outgoing weights are.
  struct Readers {
    size_t first_signal;
    size_t count;
    /// Between two units' outgoing weights. It is the count, unless some outputs are idle.
    size_t stride;
    size_t offset;
    bool any_radial;
  };

  void prepare(const Architecture& shape) {
    shape_ = &shape;
    weights_.resize(shape.weight_count());
    readers_.clear();
    size_t offset = 0;
    for (const PlacedLayer& layer : shape.hidden()) {
      Readers readers{layer.first_signal + (layer.cascade ? 0 : layer.units), 0, 0, offset, false};
      for (const PlacedLayer& reader : shape.layers()) {
        if (!reads(reader, layer)) continue;
        readers.count = readers.stride = reader.first_signal + reader.units - readers.first_signal;
        readers.any_radial |= reader.activation == Activation::radial;
      }
      readers_.push_back(readers);
      offset += layer.units * readers.count;
    }
    outgoing_.assign(offset, 0);
  }

  /// Takes the weights from position `first` on.
  void set(std::span<const double> weights, size_t first = 0) {
    std::ranges::copy(weights.subspan(first), weights_.data() + first);
  }

  /// Gives the first outputs these weights, and leaves the rest out of back-propagation.
  void set_outputs(std::span<const double> weights) {
    const PlacedLayer& output = shape_->output();
    std::ranges::copy(weights, weights_.data() + output.offset);
    for (size_t index = 0; index < readers_.size(); ++index) {
      if (reads(output, shape_->layers()[index])) {
        readers_[index].count =
            readers_[index].stride - (output.units - weights.size() / output.width);
      }
    }
    transpose();
  }

  void transpose() {
    for (size_t index = 0; index < readers_.size(); ++index) {
      const PlacedLayer& layer = shape_->layers()[index];
      const Readers& readers = readers_[index];
      if (layer.units == 0) continue;
      for (const PlacedLayer& reader : shape_->layers()) {
        if (!reads(reader, layer) || reader.activation == Activation::radial) continue;
        for (size_t j = 0; j < reader.units; ++j) {
          const Real* from = unit(reader, j) + 1 + layer.first_signal - reader.first_read;
          Real* to =
              outgoing_.data() + readers.offset + reader.first_signal + j - readers.first_signal;
          const size_t count = &reader == &layer ? j : layer.units;
          for (size_t u = 0; u < count; ++u) to[u * readers.stride] = from[u];
        }
      }
    }
  }

  const Architecture& shape() const { return *shape_; }
  const Real* unit(const PlacedLayer& layer, size_t index) const {
    return weights_.data() + layer.row(index);
  }
  const Readers& readers(size_t layer) const { return readers_[layer]; }
  /// The weight that each of the layer's readers gives this unit.
  const Real* outgoing(size_t layer, size_t index) const {
    return outgoing_.data() + readers_[layer].offset + index * readers_[layer].stride;
  }

  static bool reads(const PlacedLayer& reader, const PlacedLayer& layer) {
    if (&reader == &layer) return layer.cascade;
    return &reader > &layer && reader.first_read <= layer.first_signal;
  }

 private:
  const Architecture* shape_ = nullptr;
  std::vector<Real> weights_;
  std::vector<Readers> readers_;
  std::vector<Real> outgoing_;
};

}  // namespace growmlp::cpu
