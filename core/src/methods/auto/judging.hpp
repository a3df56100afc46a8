#pragma once

#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

/// Fills in the trial's networks and held-out figures. Learner f holds out part f of the rows.
void judge(Engine& engine, const MemoryRows& rows, const Schema& schema, Trial& trial,
           std::span<const Learner> learners);

}  // namespace growmlp::automatic
