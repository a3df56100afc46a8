// The networks that could be the result, the choice among them, and their curve of size and error.
#pragma once

#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

struct Finalist {
  Model model;
  /// What is expected of it on new rows.
  double loss = 0;
  double error = 0;
  std::optional<double> log_loss{};
  /// If growth found it: the trial, which has yet to be trained on all rows.
  const Trial* trial = nullptr;
  /// False for one that is only a point of the curve, unless the user names an error.
  bool recommended = true;

  size_t parameters() const { return model.parameters(); }
};

/// The smallest whose error is at most `max_error`, if there is one. Otherwise the smallest that is
/// recommended and within `negligible` of the least loss.
const Finalist& choose(std::span<const Finalist> finalists, double negligible,
                       std::optional<double> max_error);

/// The best finalist of each size, with its network if it is smaller than the chosen one.
std::vector<CurvePoint> curve_of(std::span<const Finalist> finalists, const Finalist& chosen);

}  // namespace growmlp::automatic
