#pragma once

#include "growmlp/population.hpp"

namespace growmlp::reference {

/// Every signal of one row.
std::vector<double> curved_signals(const CurvedNetwork& network, std::span<const double> inputs);

/// A weighted sum over rows, and its derivatives.
struct BatchLoss {
  double loss = 0;
  std::vector<double> by_weight;
  /// For each curve, by the height at each knot.
  std::vector<std::vector<double>> by_height;
};
BatchLoss batch_loss(const CurvedNetwork& network, Objective objective, const MemoryRows& batch);

void advance_member(const MemoryRows& rows, Trainee& member, size_t steps);

}  // namespace growmlp::reference
