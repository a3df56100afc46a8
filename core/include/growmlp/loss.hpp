#pragma once

#include <cstdint>

namespace growmlp {

/// What a user asks a regression to minimise. Classes always have the cross-entropy.
enum class Loss : std::uint8_t {
  squared,
  /// The squared error of the logarithms, for targets that span decades.
  relative,
};

/// What a back end minimises, on the targets as a network sees them.
enum class Objective : std::uint8_t {
  /// Squared error of the best linear read-out, which is solved for. Needs a centred fold.
  criterion,
  /// Squared error of the network as it stands.
  squared_error,
  /// The outputs are logits: softmax, or the logistic function for one output. Needs a plain fold.
  cross_entropy,
};

}  // namespace growmlp
