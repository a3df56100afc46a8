#pragma once

#include "methods/auto/select/select.hpp"

namespace growmlp::automatic {

/// Adds the estimate of the error, the relations between the columns, and a regression's intervals.
Outcome calibrate(const Context& context, const Plan& plan, Model model, const Selection& selection,
                  const RaceResult& raced, const Teacher& teacher);

}  // namespace growmlp::automatic
