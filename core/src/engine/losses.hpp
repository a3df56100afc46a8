// The losses. Each has an entry in losses.cpp, which validation, prediction and the exports read,
// and names an Objective, whose formula the back ends instantiate for scalars, vectors and the GPU.
#pragma once

#include <optional>
#include <string>

#include "engine/activation.hpp"
#include "growmlp/loss.hpp"
#include "growmlp/rows.hpp"

namespace growmlp {

/// A formula gives the loss of one output, its derivative, and a curvature for the steps of trees.
/// A row's loss is the sum over its outputs. It must never be negative, since quasi-Newton searches
/// take its logarithm.
struct SquaredError {
  template <class Math, class Value>
  GROWMLP_ANYWHERE Value value(Value output, Value target) const {
    return (output - target) * (output - target);
  }
  template <class Math, class Value>
  GROWMLP_ANYWHERE Value slope(Value output, Value target) const {
    return 2 * (output - target);
  }
  static double curvature(double /*output*/, double /*target*/) { return 2; }
};

namespace detail {

/// Of a target that is never negative, and finite at zero. A vector's logarithm needs 1 or more.
template <class Math, class Value>
GROWMLP_ANYWHERE Value logarithm(Value target) {
  const Value least = Value{} + constant<Value>(1e-30);
  const Value size = Math::log(target < 1 ? 1 / (target > least ? target : least) : target);
  return target < 1 ? -size : size;
}

}  // namespace detail

struct PoissonDeviance {
  template <class Math, class Value>
  GROWMLP_ANYWHERE Value value(Value output, Value target) const {
    const Value half = target * (detail::logarithm<Math>(target) - output - 1) + Math::exp(output);
    return half < 0 ? Value{} : 2 * half;
  }
  template <class Math, class Value>
  GROWMLP_ANYWHERE Value slope(Value output, Value target) const {
    return 2 * (Math::exp(output) - target);
  }
  /// More than the true one where the target is large, so that no step overshoots.
  static double curvature(double output, double target) { return std::exp(output) + target; }
};

struct TweedieDeviance {
  double power;

  template <class Math, class Value>
  GROWMLP_ANYWHERE Value value(Value output, Value target) const {
    const auto falling = detail::constant<Value>(1 - power);
    const auto rising = detail::constant<Value>(2 - power);
    const Value own = target * Math::exp(falling * detail::logarithm<Math>(target)) / rising;
    const Value half = (own - target * Math::exp(falling * output)) / falling +
                       Math::exp(rising * output) / rising;
    return half < 0 ? Value{} : 2 * half;
  }
  template <class Math, class Value>
  GROWMLP_ANYWHERE Value slope(Value output, Value target) const {
    return 2 * (Math::exp(detail::constant<Value>(2 - power) * output) -
                target * Math::exp(detail::constant<Value>(1 - power) * output));
  }
  double curvature(double output, double target) const {
    return std::exp((1 - power) * output) * (std::exp(output) + target);
  }
};

struct Pinball {
  double quantile;

  template <class Math, class Value>
  GROWMLP_ANYWHERE Value value(Value output, Value target) const {
    return slope<Math>(output, target) * (output - target);
  }
  template <class Math, class Value>
  GROWMLP_ANYWHERE Value slope(Value output, Value target) const {
    const Value below = Value{} - detail::constant<Value>(2 * quantile);
    // An output that is NaN stays so.
    return (output < target ? below : below + 2) + 0 * output;
  }
  /// It has none. The mean of this stands for the density of the targets near the output.
  double curvature(double output, double target) const {
    return 4 * quantile * (1 - quantile) / (std::abs(output - target) + 0.05);
  }
};

/// The same formula, but for a target that is NaN, which has no loss.
template <class Formula>
struct SkippingGaps {
  Formula formula;

  template <class Math, class Value>
  GROWMLP_ANYWHERE Value value(Value output, Value target) const {
    return target <= detail::constant<Value>(HUGE_VAL)
               ? formula.template value<Math>(output, target)
               : Value{};
  }
  template <class Math, class Value>
  GROWMLP_ANYWHERE Value slope(Value output, Value target) const {
    return target <= detail::constant<Value>(HUGE_VAL)
               ? formula.template slope<Math>(output, target)
               : Value{};
  }
  double curvature(double output, double target) const {
    return std::isnan(target) ? 0 : formula.curvature(output, target);
  }
};

/// The softmax couples a row's outputs, so each back end has its own kernel for this one.
struct CrossEntropy {};

/// Returns body(the objective's formula).
template <class Body>
GROWMLP_ANYWHERE auto with_formula(Objective objective, const Body& body) {
  switch (objective.kind) {
    case Objective::cross_entropy: return body(CrossEntropy{});
    case Objective::poisson: return body(SkippingGaps<PoissonDeviance>{});
    case Objective::tweedie: return body(SkippingGaps<TweedieDeviance>{{objective.parameter}});
    case Objective::pinball: return body(SkippingGaps<Pinball>{{objective.parameter}});
    case Objective::criterion:
    case Objective::squared_error: break;
  }
  return body(SkippingGaps<SquaredError>{});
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
  /// As typed after --loss, and as saved, but for any parameter.
  std::string_view name;
  /// What the user's error is called, and the loss itself.
  std::string_view error_name = "RMSE";
  std::string_view loss_name{};
  Objective objective = Objective::squared_error;
  Link link = Link::identity;
  /// The network learns the targets' logarithms.
  bool logarithmic = false;
  /// Multiplying the targets and the answers by c multiplies the loss by c to this power.
  double degree = 2;
  /// The loss as users know it, over the objective.
  double usual_factor = 1;

  /// The outputs of the best network that reads no inputs.
  std::vector<double> best_constant(const RowSource& rows) const;
  /// One row's loss.
  double row_loss(std::span<const double> outputs, std::span<const double> targets) const;
  /// Applies the link to rows x `width` outputs.
  std::vector<double> answers(std::vector<double> outputs, size_t width) const;
  /// Whether a prediction is the exponential of a linear function of the output.
  bool predicts_logarithm() const { return logarithmic || link == Link::exponential; }
  /// Otherwise it predicts a mean, which is an answer that a student can learn by the same loss.
  bool predicts_quantile() const { return objective.kind == Objective::pinball; }
};

/// Of a regression.
LossEntry entry_of(Loss loss);
struct Schema;
LossEntry loss_of(const Schema& schema);

/// Such as "poisson" or "quantile:0.9".
std::string name_of(Loss loss);
/// Empty unless the text is a loss's name, with a parameter within its range if it takes one.
std::optional<Loss> loss_named(std::string_view text);

/// The least of the weighted values that has this share of the weight at or below it.
double weighted_quantile(std::vector<std::pair<double, double>> values, double share);

/// Turns one row's logits into probabilities.
void to_probabilities(std::span<double> logits);

}  // namespace growmlp
