#pragma once

#include <cstdint>

namespace growmlp {

/// What a user asks a regression to minimise, such as `Loss::poisson` or `{Loss::quantile, 0.9}`.
/// Classes always have the cross-entropy. docs/losses.md has the formulas.
struct Loss {
  enum Kind : std::uint8_t {
    squared,
    /// The squared error of the logarithms, for targets that span decades.
    relative,
    /// It predicts the median.
    absolute,
    /// For counts.
    poisson,
    /// For amounts that are often zero.
    tweedie,
    quantile,
  };

  constexpr Loss(Kind own = squared)
      : Loss(own, own == tweedie    ? 1.5
                  : own == quantile ? 0.5
                                    : 0) {}
  constexpr Loss(Kind own, double number) : kind(own), parameter(number) {}
  constexpr bool operator==(const Loss&) const = default;

  Kind kind;
  /// Tweedie's power, between 1 and 2, or the share of the rows that lie below a quantile.
  double parameter;
};

/// What a back end minimises, on the targets as a network sees them. Under all but the criterion
/// and the cross-entropy, a target that is NaN is a gap, and has no loss.
struct Objective {
  enum Kind : std::uint8_t {
    /// Squared error of the best linear read-out, which is solved for. Needs a centred fold.
    criterion,
    /// Squared error of the network as it stands.
    squared_error,
    /// The outputs are logits: softmax, or the logistic function for one output. It and those that
    /// follow need a plain fold.
    cross_entropy,
    /// Deviances. The outputs are the logarithms of the means.
    poisson,
    tweedie,
    /// Twice the pinball loss, which for the median is the absolute error.
    pinball,
  };

  constexpr Objective(Kind own = criterion, double number = 0) : kind(own), parameter(number) {}
  constexpr bool operator==(const Objective&) const = default;

  Kind kind;
  /// As in a Loss.
  double parameter;
};

}  // namespace growmlp
