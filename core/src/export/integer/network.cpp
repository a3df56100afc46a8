#include "export/integer/network.hpp"

#include <algorithm>

#include <numbers>
#include "engine/activation.hpp"
#include "growmlp/error.hpp"

namespace growmlp::exporting {
namespace {

void refuse_other_kinds(const LayerStep& layer, bool is_output) {
  const std::string name(activation_name(layer.activation));
  std::string kind;
  if (layer.activation == Activation::radial || layer.activation == Activation::sign)
    kind = name + " units";
  if (is_output && layer.activation != Activation::linear) kind = name + " outputs";
  if (layer.cascade) kind = "a cascade";
  if (layer.first_signal + layer.units > INT16_MAX) kind = "over 32767 inputs and units";
  if (kind.empty()) return;
  throw InputError("A network with " + kind +
                   " has no integer export. Export it in floating point: --precision f32.");
}

/// The signals that each unit reads in the sparse form, where a distance has this many bits.
std::vector<IntegerUnit> sparse_units(const LayerStep& layer, int bits) {
  const size_t longest = (size_t{1} << bits) - 1;
  const SparseWeights weights = layer.sparse();
  std::vector<IntegerUnit> units(layer.units);
  for (size_t u = 0; u < layer.units; ++u) {
    std::vector<size_t>& reads = units[u].reads;
    for (size_t entry = weights.starts[u], last = 0; entry < weights.starts[u + 1]; ++entry) {
      while (weights.reads[entry] - last > longest) reads.push_back(last += longest);
      reads.push_back(last = weights.reads[entry]);
    }
    // A signal that is read twice gets its weight the first time.
    while (reads.empty() || reads.size() % 2 != 0)
      reads.push_back(reads.empty() ? 0 : reads.back());
  }
  return units;
}

size_t weights_in(const std::vector<IntegerUnit>& units) {
  size_t count = 0;
  for (const IntegerUnit& unit : units) count += unit.reads.size();
  return count;
}

std::int32_t integer_tanh(std::int32_t z, int places) {
  const std::int32_t size = std::min(std::abs(z), (kTanhReach << places) - 1)
                            << (kOneBits - places);
  const std::int32_t left = tanh_entry(size >> 10);
  const std::int32_t state = left + ((tanh_entry((size >> 10) + 1) - left) * (size % 1024) >> 10);
  return z < 0 ? -state : state;
}

/// The product wraps round once in each turn. The header has the same steps.
std::int32_t integer_sine(std::int32_t z, int places) {
  std::int32_t x =
      static_cast<std::int32_t>(static_cast<std::uint32_t>(z) * (683565276U >> places) >> 16) -
      32768;
  x = x > 16384 ? x - 32768 : x < -16384 ? x + 32768 : -x;
  const std::int32_t square = x * x >> 14;
  return x * (25736 - (square * (10583 - (square * (1303 - (square * 72 >> 14)) >> 14)) >> 14)) >>
         14;
}

/// In 32 bits, with 15 good ones. The header has the same steps.
std::int32_t times_exposure(std::int32_t rate, std::int32_t exposure) {
  std::uint32_t size = std::abs(rate);
  std::uint32_t amount = std::max(exposure, 0);
  int shift = -kExposureShift;
  for (; size >> 15U != 0; size >>= 1U) ++shift;
  for (; amount >> 16U != 0; amount >>= 1U) ++shift;
  for (size *= amount; shift > 0; --shift) size = size >> 30U != 0 ? INT32_MAX : 2 * size;
  return static_cast<std::int32_t>(size >> -shift) * (rate < 0 ? -1 : 1);
}

/// 2^-x, for an x of 12 places.
std::int32_t power_of_half(std::uint32_t x) {
  const auto part = static_cast<std::int32_t>(x % 4096);
  const auto [a, b, c] = kExp2Terms;
  return (kOne - (part * (a - (part * (b - (part * c >> 12)) >> 12)) >> 12)) >> (x / 4096);
}

}  // namespace

std::int16_t tanh_entry(size_t index) {
  return static_cast<std::int16_t>(std::lround(kOne * std::tanh(static_cast<double>(index) / 16)));
}

IntegerNetwork::IntegerNetwork(const Program& program) : program_(program), columns_(program) {
  std::vector<LayerStep> steps = layer_steps(program.model.network);
  for (const LayerStep& layer : steps) refuse_other_kinds(layer, &layer == &steps.back());
  std::erase_if(steps, [](const LayerStep& layer) { return layer.units == 0; });
  choose_forms(steps);
}

void IntegerNetwork::choose_forms(std::span<const LayerStep> steps) {
  const size_t dense_bytes = program_.type == NumberType::int8 ? 1 : 2;
  const auto with_bits = [&](int bits) {
    size_t bytes = 0;
    layers_.clear();
    for (const LayerStep& step : steps) {
      IntegerLayer& layer = layers_.emplace_back(IntegerLayer{
          step.activation, step.first_read, step.reads(), true, sparse_units(step, bits)});
      const size_t as_dense = dense_bytes * step.units * step.reads();
      const size_t as_sparse = 2 * weights_in(layer.units);
      bytes += std::min(as_dense, as_sparse);
      // The sparse form has coarser weights and needs its own code, so it must save something.
      constexpr size_t kLeastSaving = 32;
      // With bytes, the sparse form is the larger but the quicker down to half of the weights.
      if (as_sparse + kLeastSaving < (dense_bytes == 1 ? as_dense * 8 / 5 : as_dense)) continue;
      layer.sparse = false;
      for (IntegerUnit& unit : layer.units) {
        unit.reads.resize(step.reads());
        for (size_t k = 0; k < step.reads(); ++k) unit.reads[k] = k;
      }
    }
    distance_bits_ = bits;
    return static_cast<double>(bytes);
  };
  // Each bit of distance is one that the weights lack, which is worth a few bridges.
  const double allowed_growth = dense_bytes == 1 ? 1.002 : 1.015;
  const int most_bits = dense_bytes == 1 ? 7 : 6;
  const double least_bytes = with_bits(most_bits);
  for (int bits = 2; with_bits(bits) > allowed_growth * least_bytes;) ++bits;
}

std::int32_t shifted_sum(const IntegerLayer& layer, const IntegerUnit& unit,
                         std::span<const std::int32_t> signals) {
  std::int32_t sum = 0;
  for (size_t k = 0; k < unit.reads.size(); ++k)
    sum += unit.weights[k] * signals[layer.first_read + unit.reads[k]];
  return sum >> (layer.shift + unit.shift);
}

std::int32_t pre_activation(const IntegerLayer& layer, const IntegerUnit& unit,
                            std::span<const std::int32_t> signals) {
  return shifted_sum(layer, unit, signals) + unit.bias * (1 << layer.bias_shift);
}

std::int32_t integer_state(const IntegerLayer& layer, std::int32_t z) {
  const std::int32_t one = 1 << layer.places;
  switch (layer.activation) {
    case Activation::tanh: return integer_tanh(z, layer.places);
    case Activation::sine: return integer_sine(z, layer.places);
    case Activation::gelu: {
      const std::int32_t x = std::clamp(z, -4 * one, 4 * one) * (kOne >> layer.places) >> 2;
      const std::int32_t gate =
          kOne + integer_tanh(x * (3268 + ((x * x >> 12) * 146 >> 12)) >> 12, 12);
      return z < -4 * one ? 0 : std::clamp<std::int32_t>(z, -INT16_MAX, INT16_MAX) * gate >> 15;
    }
    case Activation::smooth_relu:
      if (z < one) return z < -one ? 0 : (z + one) * (z + one) >> (layer.places + 2);
      [[fallthrough]];
    case Activation::relu: return std::clamp<std::int32_t>(z, 0, INT16_MAX);
    case Activation::hard_tanh: return std::clamp(z, -one, one);
    case Activation::linear: return std::clamp<std::int32_t>(z, -INT16_MAX, INT16_MAX);
    case Activation::radial:
    case Activation::sign: break;
  }
  throw std::logic_error("refuse_other_kinds refuses this activation");
}

std::int32_t IntegerNetwork::average_exposure() const {
  return static_cast<std::int32_t>(
      std::ldexp(program_.schema.exposure.value().spread, columns_.all().back().exponent));
}

std::int32_t IntegerNetwork::cut() const {
  return static_cast<std::int32_t>(
      std::lround(std::ldexp(program_.cut() / std::numbers::ln2, layers_.back().places)));
}

std::vector<std::int32_t> IntegerNetwork::predict_fixed(std::span<const std::int32_t> inputs,
                                                        size_t* chosen) const {
  std::vector<std::int32_t> signals = columns_.signals(inputs);
  for (const IntegerLayer& layer : std::span(layers_).first(layers_.size() - 1)) {
    for (const IntegerUnit& unit : layer.units)
      signals.push_back(integer_state(layer, pre_activation(layer, unit, signals)));
  }
  const IntegerLayer& last = layers_.back();
  std::vector<std::int32_t> outputs(output_exponents_.size() - last.units.size());
  for (const IntegerUnit& unit : last.units) outputs.push_back(pre_activation(last, unit, signals));
  for (size_t c = 0; c < outputs.size() && !program_.classifies(); ++c) {
    const std::int32_t* numbers = &output_numbers_[c * numbers_per_target()];
    std::int32_t& y = outputs[c] += numbers[0];
    if (program_.predicts_logarithm()) {
      const std::int32_t halvings = std::clamp(y, 0, 30 * 4096);
      y = power_of_half(halvings % 4096) << 16 >> (halvings / 4096);
    }
    if (program_.schema.exposure)
      y = times_exposure(y, inputs.back() == kMissingInput ? average_exposure() : inputs.back());
    if (numbers_per_target() > 1) y = std::clamp(y, numbers[1], numbers[2]);
  }
  if (!program_.classifies()) return outputs;

  const auto best = std::ranges::max_element(outputs);
  if (chosen != nullptr) {
    *chosen =
        program_.cut() != 0 ? static_cast<size_t>(outputs[1] > cut()) : best - outputs.begin();
  }
  const std::int64_t top = *best;
  std::uint32_t total = 0;
  for (std::int32_t& output : outputs) {
    const std::int64_t behind = top - output;
    total += output =
        behind >> last.places > kOneBits ? 0 : power_of_half(behind << (12 - last.places));
  }
  for (std::int32_t& output : outputs) output = fraction(output, total);
  return outputs;
}

std::vector<double> IntegerNetwork::predict(const Row& cells, size_t* chosen) const {
  const std::vector<std::int32_t> fixed = predict_fixed(columns_.to_fixed(cells), chosen);
  std::vector<double> outputs;
  outputs.reserve(fixed.size());
  for (size_t c = 0; c < fixed.size(); ++c)
    outputs.push_back(std::ldexp(static_cast<float>(fixed[c]), -output_exponents_[c]));
  return outputs;
}

}  // namespace growmlp::exporting
