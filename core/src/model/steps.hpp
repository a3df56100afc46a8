// A model as a list of steps, which prediction and each export translate. Steps pass values in one
// array of signals: the network's inputs, then its units layer by layer. They borrow from the
// model.
#pragma once

#include <algorithm>
#include <variant>

#include "engine/losses.hpp"
#include "features/scaling.hpp"

namespace growmlp {

/// Turns a cell into its column's indicators, and its scaled number.
struct EncodeStep : ColumnEncoding {
  /// Among the columns that the model reads.
  size_t position = 0;
};

/// Passes a column's scaled number through curves that share their knots.
struct CurveStep : CurveSet {
  /// The signal that holds the number, which the first curve may overwrite.
  size_t source = 0;
};

/// The weights that exist in a layer with pruned ones, in compressed sparse row form.
struct SparseWeights {
  /// Unit u has the entries from starts[u] up to starts[u + 1].
  std::vector<size_t> starts;
  /// For each entry, its signal counted from the layer's `first_read`, and its weight.
  std::vector<size_t> reads;
  std::vector<double> values;

  size_t fan_in(size_t unit) const { return starts[unit + 1] - starts[unit]; }
};

/// An affine map, or a radial layer's distances, and then the activation. The two are one step
/// because in a cascade a unit reads the activated states of those before it.
struct LayerStep : PlacedLayer {
  const Network* network = nullptr;

  /// A unit's bias and weights.
  std::span<const double> unit(size_t index) const {
    return std::span(network->weights).subspan(row(index), 1 + fan_in(index));
  }
  /// The layer's weights and biases, the pruned ones included.
  size_t dense_count() const {
    return units * (1 + reads()) + (cascade ? units * (units - 1) / 2 : 0);
  }
  /// Not for a radial layer, where a pruned weight is a centre's coordinate of zero and still
  /// counts.
  SparseWeights sparse() const;
};

/// Turns the output layer's logits into class probabilities.
struct SoftmaxStep {
  size_t first_signal = 0;
  /// One for each class, but two classes have only the second's: the first's is zero.
  size_t logits = 0;
  double inverse_temperature = 1;
  std::span<const std::string> classes;
  /// For two classes: the second is predicted where its log-odds are above this.
  double cut = 0;

  /// `outputs` are the layer's, before the temperature.
  size_t predicted(std::span<const double> outputs) const;
};

/// Turns the output layer's values into the targets' own units.
struct DecodeStep {
  size_t first_signal = 0;
  /// Each output is multiplied by a spread, and an offset is added. Its bounds come last.
  std::vector<Variable> targets;
  /// The result of that is the prediction's logarithm.
  bool logarithmic = false;
  /// If set, the prediction is a rate, which this input's cell multiplies.
  const Variable* exposure = nullptr;
  size_t exposure_signal = 0;

  template <class Real>
  Real exposure_in(std::span<const Real> signals) const {
    return exposure == nullptr
               ? 1
               : std::max(unstandardise(*exposure, signals[exposure_signal]), Real{0});
  }
  template <class Real>
  Real rate(size_t target, Real output) const {
    const Real value = unstandardise(targets[target], output);
    return logarithmic ? std::exp(value) : value;
  }
  template <class Real>
  Real operator()(size_t target, Real output, Real amount) const {
    const Bounds own = bounds(target, std::is_same_v<Real, float>);
    return std::clamp(rate(target, output) * amount, Real(own.low), Real(own.high));
  }
  /// For float32, rounded inwards.
  Bounds bounds(size_t target, bool float32) const;
  bool is_bounded() const;
};

using Step = std::variant<EncodeStep, CurveStep, LayerStep, SoftmaxStep, DecodeStep>;

/// The columns' steps, then the layers', then the one for the outputs.
std::vector<Step> steps_of(const Model& model);

// The parts of that list. Prediction takes the columns' steps through TableRows, as a fit does.
std::vector<LayerStep> layer_steps(const Network& network);
/// For a regression.
DecodeStep decode_step(const Model& model);
std::variant<SoftmaxStep, DecodeStep> output_step(const Model& model);

}  // namespace growmlp
