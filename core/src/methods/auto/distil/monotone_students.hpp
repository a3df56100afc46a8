#pragma once

#include "methods/auto/distil/transfer_set.hpp"
#include "methods/auto/training/recipes.hpp"

namespace growmlp::automatic {

inline constexpr size_t kStepsBetweenSignChecks = 8;

/// A weight that has changed sign is pruned. If `dense` is given it soon gets another chance, from
/// zero, which comes near to projected gradient descent.
void keep_monotone(const Schema& schema, Trainee& member, const Architecture* dense);

/// A student that is ready to train under `keep_monotone`. Nothing holds a curve to rise while it
/// trains, so its curves are learned beforehand, made to rise, and then fixed.
Trainee monotone_student(const Context& context, const TraineeMaker& maker, TransferSet& transfer,
                         Recipe recipe, size_t rows, const Deadline& deadline);

}  // namespace growmlp::automatic
