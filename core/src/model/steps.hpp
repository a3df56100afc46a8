// A model as a list of steps, which prediction and each export translate. Steps pass values in one
// array of signals: the network's inputs, then its units layer by layer. They borrow from the
// model.
#pragma once

#include <variant>

#include "features/scaling.hpp"

namespace growmlp {

/// Turns a cell into its column's inputs.
struct EncodeStep : ColumnEncoding {
  /// Among the columns that the model reads.
  size_t position = 0;
};

/// An affine map, or a radial layer's distances, and then the activation. The two are one step
/// because in a cascade a unit reads the activated states of those before it.
struct LayerStep : PlacedLayer {
  const Network* network = nullptr;

  /// A unit's bias and weights.
  std::span<const double> unit(size_t index) const {
    return std::span(network->weights).subspan(row(index), 1 + fan_in(index));
  }
};

/// Turns the output layer's logits into class probabilities.
struct SoftmaxStep {
  size_t first_signal = 0;
  /// One for each class, but two classes have only the second's: the first's is zero.
  size_t logits = 0;
  double inverse_temperature = 1;
  std::span<const std::string> classes;
};

/// Turns the output layer's values into the targets' own units.
struct DecodeStep {
  size_t first_signal = 0;
  std::span<const Variable> targets;
};

using Step = std::variant<EncodeStep, LayerStep, SoftmaxStep, DecodeStep>;

/// The columns' steps, then the layers', then the one for the outputs.
std::vector<Step> steps_of(const Model& model);

// The parts of that list. Prediction takes the columns' steps through TableRows, as a fit does.
std::vector<LayerStep> layer_steps(const Network& network);
std::variant<SoftmaxStep, DecodeStep> output_step(const Model& model);

}  // namespace growmlp
