#pragma once

#include "methods/auto/settings.hpp"
#include "methods/job.hpp"

namespace growmlp::automatic {

/// The default fit. Each stage has a folder of its name, and docs/architecture.md describes them.
Outcome run_pipeline(const AutomaticMethod& method, const Job& job, const Settings& settings);

}  // namespace growmlp::automatic
