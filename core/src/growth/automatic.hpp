#pragma once

#include "growth/job.hpp"

namespace growmlp {

/// Grows one layer for several folds and decays at once, takes the smallest size that held-out
/// rows cannot tell from the best, and finishes that network on all rows.
Outcome grow_automatically(const Job& job);

}  // namespace growmlp
