// Chooses each layer's scales and whole weights, on synthetic rows.
#include <algorithm>
#include <utility>

#include "engine/network.hpp"
#include "export/integer/error_feedback.hpp"
#include "export/integer/network.hpp"
#include "export/probes.hpp"
#include "growmlp/error.hpp"

namespace growmlp::exporting {
namespace {

/// Weights are fitted on the typical rows. The even ones only show how large states can be.
constexpr size_t kTypicalRows = 2000;
constexpr size_t kEvenRows = 500;
/// As many again reach so many times the training range beyond it.
constexpr double kFarSpans = 0.5;
/// States saturate only at this many times the largest that was seen.
constexpr double kStateHeadroom = 1.5;
/// Leaves error feedback room to move the largest weight.
constexpr double kWeightShare = 0.97;
/// Error feedback costs the cube of a unit's weights.
constexpr size_t kMostFedBack = 1000;
constexpr int kMostShift = 31 - kMostOwnShift;
constexpr int kLogitPlaces = 12;

[[noreturn]] void refuse_large_weights() {
  throw InputError(
      "The network's weights are too large for integers. Export it in floating point: --precision "
      "f64.");
}

/// Every signal of the model itself.
std::vector<double> exact_signals(const Program& program,
                                  std::span<const EncodeStep* const> columns, const Row& cells) {
  std::vector<double> signals;
  for (const EncodeStep* column : columns) {
    const double cell = cells[column->position];
    for (const Variable& variable : column->variables.first(column->numbers))
      signals.push_back(std::isnan(cell) ? 0 : variable.scaled(cell));
    for (size_t k = 0; k < column->look_ups; ++k)
      signals.push_back(looked_up_value(*column, k, cell));
    for (size_t k = 0; k < column->on.size(); ++k)
      signals.push_back(indicator_value(*column, k, cell));
  }
  signals.resize(program.signals);
  propagate(program.model.network.shape, program.model.network.weights, signals);
  return signals;
}

}  // namespace

class IntegerNetwork::Rounding {
 public:
  explicit Rounding(IntegerNetwork& network)
      : network_(network), program_(network.program_), scales_(network.columns_.scales()) {
    const std::vector<const EncodeStep*> columns = program_.columns();
    for (Row& row : typical_rows(program_, kTypicalRows, Random(1))) {
      for (double& cell : row) cell = static_cast<float>(cell);
      exact_.push_back(exact_signals(program_, columns, row));
      whole_.push_back(network.columns_.signals(network.columns_.to_fixed(row)));
    }
    for (const Row& row : even_rows(program_, kEvenRows, Random(2)))
      exact_.push_back(exact_signals(program_, columns, row));
    for (const Row& row : even_rows(program_, kEvenRows, Random(3), kFarSpans))
      exact_.push_back(exact_signals(program_, columns, row));
  }

  void run() {
    IntegerLayer* layer = network_.layers_.data();
    for (const LayerStep& step : layer_steps(program_.model.network)) {
      if (step.units == 0) continue;
      if (layer == &network_.layers_.back()) return round_outputs(step, *layer);
      round_layer(step, *layer, std::vector(step.units, 1.0), places_for(step));
      for (std::vector<std::int32_t>& signals : whole_) {
        for (const IntegerUnit& unit : layer->units)
          signals.push_back(integer_state(*layer, pre_activation(*layer, unit, signals)));
      }
      const bool is_fraction =
          step.activation == Activation::tanh || step.activation == Activation::sine;
      const int places = is_fraction ? kOneBits : layer->places;
      const bool bounded = is_fraction || step.activation == Activation::hard_tanh;
      scales_.insert(scales_.end(), step.units,
                     {std::ldexp(1, -places), 0, bounded ? std::ldexp(1, places) : INT16_MAX});
      ++layer;
    }
  }

 private:
  int places_for(const LayerStep& step) const {
    double largest = 1e-3;
    for (const std::vector<double>& signals : exact_) {
      for (const double state : std::span(signals).subspan(step.first_signal, step.units))
        largest = std::max(largest, std::abs(state));
    }
    return std::min(kOneBits, std::ilogb(INT16_MAX / (kStateHeadroom * largest)));
  }

  int largest_weight(const IntegerLayer& layer) const {
    if (layer.sparse) return (1 << (14 - network_.distance_bits_)) - 1;
    return program_.type == NumberType::int8 ? INT8_MAX : INT16_MAX;
  }

  /// The unit's weights on the whole signals, for a sum of `factor` times its own.
  std::vector<double> folded(const LayerStep& step, const IntegerUnit& unit, size_t index,
                             double factor) const {
    std::vector<double> weights;
    size_t last = SIZE_MAX;
    for (const size_t k : unit.reads) {
      const bool repeated = std::exchange(last, k) == k;
      weights.push_back(
          repeated ? 0 : factor * step.unit(index)[1 + k] * scales_[step.first_read + k].gain);
    }
    return weights;
  }

  /// The greatest magnitude that any input could give the unit's sum.
  template <class Weight>
  double worst_sum(const IntegerLayer& layer, const IntegerUnit& unit,
                   const std::vector<Weight>& weights) const {
    double sum = 0;
    for (size_t k = 0; k < weights.size(); ++k)
      sum += std::abs(weights[k]) * scales_[layer.first_read + unit.reads[k]].most;
    return sum;
  }

  /// The greatest power of two by which the weights fit their type, and their sum an int32.
  int exponent_for(const IntegerLayer& layer, const IntegerUnit& unit,
                   const std::vector<double>& weights) const {
    const double rounding = worst_sum(layer, unit, std::vector(weights.size(), 0.5));
    double room = (INT32_MAX - rounding) / worst_sum(layer, unit, weights);
    for (const double weight : weights)
      room = std::min(room, largest_weight(layer) / std::abs(weight));
    return std::ilogb(std::clamp(kWeightShare * room, 1e-100, 1e100));
  }

  /// Makes z the model's, times the unit's factor, in at most this many places.
  void round_layer(const LayerStep& step, IntegerLayer& layer, const std::vector<double>& factors,
                   int most_places) {
    std::vector<int> exponents;
    exponents.reserve(step.units);
    for (size_t u = 0; u < step.units; ++u) {
      exponents.push_back(
          exponent_for(layer, layer.units[u], folded(step, layer.units[u], u, factors[u])));
    }
    // A shift of at least 1 leaves room for the bias.
    layer.places = std::min(most_places, std::ranges::min(exponents) - 1);
    if (layer.places <
        (step.activation == Activation::tanh || step.activation == Activation::sine ? 4 : 0))
      refuse_large_weights();
    layer.shift = std::min(std::ranges::min(exponents) - layer.places, kMostShift);

    ErrorFeedback feedback(whole_, layer.first_read, layer.reads);
    std::vector<double> biases;
    for (size_t u = 0; u < step.units; ++u) {
      IntegerUnit& unit = layer.units[u];
      unit.shift = std::min(exponents[u] - layer.places - layer.shift, kMostOwnShift);
      const int shift = layer.shift + unit.shift;
      const double factor = std::ldexp(factors[u], layer.places + shift);
      const std::vector<double> weights = folded(step, unit, u, factor);
      std::vector<double> sums;
      sums.reserve(whole_.size());
      for (size_t r = 0; r < whole_.size(); ++r) {
        sums.push_back(factor *
                       unit_state(Activation::linear, step.unit(u), &exact_[r][step.first_read]));
      }
      if (weights.size() <= kMostFedBack)
        unit.weights = feedback.round(unit.reads, weights, sums, largest_weight(layer), monotone_);
      if (weights.size() > kMostFedBack || worst_sum(layer, unit, unit.weights) > INT32_MAX) {
        unit.weights.resize(weights.size());
        std::ranges::transform(weights, unit.weights.begin(),
                               [](double w) { return std::lround(w); });
      }
      double& bias = biases.emplace_back();
      for (size_t r = 0; r < whole_.size(); ++r)
        bias += (std::ldexp(sums[r], -shift) - shifted_sum(layer, unit, whole_[r])) / kTypicalRows;
    }
    round_biases(layer, biases);
  }

  static void round_biases(IntegerLayer& layer, std::span<const double> biases) {
    constexpr int kMostBiasShift = 16;
    for (const double bias : biases) {
      while (!(std::abs(bias) <= std::ldexp(kMostBias, layer.bias_shift))) {
        if (++layer.bias_shift > kMostBiasShift) refuse_large_weights();
      }
    }
    for (size_t u = 0; u < biases.size(); ++u) {
      layer.units[u].bias =
          static_cast<std::int32_t>(std::lround(std::ldexp(biases[u], -layer.bias_shift)));
    }
  }

  /// An output's exponent, and what turns the target, less its own offset, into z: a factor, and
  /// then an offset.
  struct TargetScale {
    int exponent;
    double factor;
    double offset;
  };

  /// The scale at which the target's sum is shifted by 8, if its offset then fits.
  TargetScale linear_scale(const LayerStep& step, const IntegerLayer& layer, size_t u) const {
    const Variable& target = program_.target(u);
    const double reach = std::max({std::abs(target.offset), 32 * target.spread, 1e-28});
    const int own =
        exponent_for(layer, layer.units[u], folded(step, layer.units[u], u, target.spread));
    const int exponent = std::min(own - 8, 28 - std::ilogb(reach));
    return {exponent, std::ldexp(1, exponent), std::ldexp(target.offset, exponent)};
  }

  /// The output saturates at 4 to 8 times the largest that was seen.
  TargetScale logarithmic_scale(const LayerStep& step, size_t u) const {
    const Variable& target = program_.target(u);
    double largest = -HUGE_VAL;
    for (const std::vector<double>& signals : std::span(exact_).first(kTypicalRows + kEvenRows))
      largest = std::max(largest, unstandardise(target, signals[step.first_signal + u]));
    const double top = std::clamp(std::ceil(largest / std::log(2)) + 2, -1e3, 1e3);
    return {30 - static_cast<int>(top), -4096 / std::log(2),
            4096 * (top - target.offset / std::log(2))};
  }

  void round_outputs(const LayerStep& step, IntegerLayer& layer) {
    std::vector<int>& exponents = network_.output_exponents_;
    if (program_.classifies()) {
      // Logits in base 2 need only shifts and one short polynomial.
      exponents.assign(program_.schema.classes.size(), kOneBits);
      return round_layer(step, layer,
                         std::vector(step.units, program_.model.inverse_temperature / std::log(2)),
                         kLogitPlaces);
    }
    std::vector<double> factors;
    for (size_t u = 0; u < step.units; ++u) {
      const Variable& target = program_.target(u);
      auto [exponent, factor, offset] =
          program_.predicts_logarithm() ? logarithmic_scale(step, u) : linear_scale(step, layer, u);
      if (program_.schema.exposure)
        exponent += network_.columns_.all().back().exponent - kExposureShift;
      if (exponent < -96 || exponent > 126) refuse_large_weights();
      exponents.push_back(exponent);
      factors.push_back(factor * target.spread);
      network_.output_numbers_.push_back(static_cast<std::int32_t>(std::lround(offset)));
      if (network_.numbers_per_target() == 1) continue;
      // Inwards, from bounds that a float32 holds, so that NAME_from_fixed cannot cross them
      // either.
      const auto [low, high] = program_.decode().bounds(u, true);
      const double least = std::ceil(std::ldexp(low, exponent));
      for (const double bound : {least, std::max(least, std::floor(std::ldexp(high, exponent)))}) {
        network_.output_numbers_.push_back(
            static_cast<std::int32_t>(std::clamp<double>(bound, -INT32_MAX, INT32_MAX)));
      }
    }
    round_layer(step, layer, factors, 0);
  }

  IntegerNetwork& network_;
  const Program& program_;
  std::vector<SignalScale> scales_;
  bool monotone_ = std::ranges::any_of(program_.schema.inputs, &Variable::has_direction);
  /// For each row, the model's signals. For each typical row, the whole ones so far.
  std::vector<std::vector<double>> exact_;
  std::vector<std::vector<std::int32_t>> whole_;
};

void IntegerNetwork::round_weights() { Rounding(*this).run(); }

}  // namespace growmlp::exporting
