#pragma once

#include "methods/auto/lessons.hpp"
#include "methods/auto/recipes.hpp"

namespace growmlp::automatic {

inline constexpr size_t kStepsBetweenSignChecks = 8;

/// A weight that has changed sign is pruned. If `dense` is given it soon gets another chance, from
/// zero, which comes near to projected gradient descent.
void keep_monotone(const Schema& schema, Trainee& member, const Architecture* dense);

/// A student that is ready to train under `keep_monotone`. Nothing holds a curve to rise while it
/// trains, so its curves are learned beforehand, made to rise, and then fixed.
Trainee monotone_student(Session& session, const TraineeMaker& maker, Lessons& lessons,
                         Recipe recipe, size_t rows);

}  // namespace growmlp::automatic
