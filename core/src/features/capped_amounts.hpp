#pragma once

#include "growmlp/rows.hpp"

namespace growmlp {

/// Rows x targets, for amounts that are mostly zero. Each is capped at the median of its target's
/// positive ones, and then all are scaled to the old total. A few large amounts then no longer hide
/// what makes any amount likelier.
std::vector<double> capped_amounts(const RowSource& rows);

}  // namespace growmlp
