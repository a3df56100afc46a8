#pragma once

#include "methods/auto/settings.hpp"
#include "methods/job.hpp"

namespace growmlp::automatic {

/// The default fit, with settings of the caller's own.
Outcome search(const AutomaticMethod& method, const Job& job, const Settings& settings);

}  // namespace growmlp::automatic
