#pragma once

#include "methods/auto/context.hpp"
#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

/// The plan's schema, without its doubtful columns unless they help on held-out rows. New rows lie
/// beyond such a column's range, where even a weight that is only noise does harm.
Schema without_idle_columns(const Context& context, Plan plan, const Deadline& deadline);

}  // namespace growmlp::automatic
