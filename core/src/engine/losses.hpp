// The losses. Each has an entry in losses.cpp, which validation, prediction and the exports read,
// and names an Objective, whose formula the back ends instantiate for scalars, vectors and the GPU.
#pragma once

#include "engine/activation.hpp"
#include "growmlp/loss.hpp"
#include "growmlp/rows.hpp"

namespace growmlp {

/// A formula gives the loss of one output and its derivative. A row's loss is the sum over its
/// outputs. It must never be negative, since quasi-Newton searches take its logarithm.
struct SquaredError {
  template <class Math, class Value>
  GROWMLP_ANYWHERE static Value value(Value output, Value target) {
    return (output - target) * (output - target);
  }
  template <class Math, class Value>
  GROWMLP_ANYWHERE static Value slope(Value output, Value target) {
    return 2 * (output - target);
  }
};

/// The softmax couples a row's outputs, so each back end has its own kernel for this one.
struct CrossEntropy {};

/// Returns body(the objective's formula).
template <class Body>
GROWMLP_ANYWHERE auto with_formula(Objective objective, const Body& body) {
  switch (objective) {
    case Objective::cross_entropy: return body(CrossEntropy{});
    case Objective::criterion:
    case Objective::squared_error: break;
  }
  return body(SquaredError{});
}

/// How a row's outputs become *answers*: values that compare with the targets that a network sees.
enum class Link : std::uint8_t {
  identity,
  /// For targets that are never negative. They are divided by their mean, and not centred.
  exponential,
  /// Class probabilities. A single output competes with an implied one of zero.
  softmax,
};

struct LossEntry {
  /// As typed after --loss, and as saved.
  std::string_view name;
  /// What the user's error is called.
  std::string_view error_name;
  Objective objective = Objective::squared_error;
  Link link = Link::identity;
  /// The network learns the targets' logarithms.
  bool logarithmic = false;
  /// The outputs of the best network that reads no inputs.
  std::vector<double> (*best_constant)(const RowSource& rows) = nullptr;

  /// One row's loss.
  double row_loss(std::span<const double> outputs, std::span<const double> targets) const;
  /// Applies the link to rows x `width` outputs.
  std::vector<double> answers(std::vector<double> outputs, size_t width) const;
  /// Whether a prediction is the exponential of a linear function of the output.
  bool predicts_logarithm() const { return logarithmic || link == Link::exponential; }
};

/// In the order of Loss's enumerators.
std::span<const LossEntry> regression_losses();

struct Schema;
const LossEntry& loss_of(const Schema& schema);

/// Turns one row's logits into probabilities.
void to_probabilities(std::span<double> logits);

}  // namespace growmlp
