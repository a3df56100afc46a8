#pragma once

#include "scatter.hpp"

namespace growmlp::reference {

/// Returns one row's loss, and writes its derivative by each output to `pull`.
double loss_and_pull(Objective objective, std::span<const double> outputs,
                     std::span<const double> targets, double* pull);

/// Adds one row's gradient to `by_weight`. `pull` holds the loss's derivative by each signal: at
/// first only for the outputs, and in the end for all.
void back_propagate(const Architecture& shape, std::span<const double> weights,
                    std::span<const double> signals, std::span<double> pull, double row_weight,
                    std::span<double> by_weight);

/// Sums the loss over rows into the member, and its gradient by back-propagation.
void sum_loss(const Sample& sample, const Architecture& shape, const Request& request,
              Member& member);

/// Sums the gradient of minus the criterion. `centred` holds the signals that the read-out reads.
void sum_criterion_gradient(const Sample& sample, const Matrix& centred, const Architecture& shape,
                            const CriterionValue& given, Member& member);

}  // namespace growmlp::reference
