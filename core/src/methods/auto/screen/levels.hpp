#pragma once

#include "methods/auto/context.hpp"
#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

/// Learns the tables of the columns that are looked up, and leaves out those where no level earns
/// anything. The plan's rows then hold numbers that were learned without their own fold.
Plan with_level_tables(const Context& context, Plan plan);

}  // namespace growmlp::automatic
