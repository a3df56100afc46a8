#pragma once

#include "methods/auto/screen/column_sets.hpp"
#include "methods/auto/screen/screen.hpp"

namespace growmlp::automatic {

/// Of the widest set and the smaller ones that the scouts propose, the one that suits the held-out
/// rows best.
Encodings best_columns(const Context& context, const Plan& plan, const ColumnSet& widest,
                       const Deadline& deadline);

}  // namespace growmlp::automatic
