#pragma once

#include "growmlp/population.hpp"
#include "support/cases.hpp"

namespace growmlp::test {

/// Members that differ in all that members can: shape, curves, fold, schedule and teacher. The rows
/// need five inputs.
std::vector<Trainee> varied_trainees(const RowSource& rows, Task task,
                                     std::span<const double> teacher_outputs);

void prune_every_third(Trainee& member);

/// The weights, then the heights.
std::vector<double> numbers_of(const CurvedNetwork& network);

}  // namespace growmlp::test
