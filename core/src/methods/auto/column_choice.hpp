#pragma once

#include "methods/auto/session.hpp"
#include "validation/split.hpp"

namespace growmlp::automatic {

/// The job's schema with only the `keep` columns that a small network misses most.
Schema most_useful_columns(Session& session, const Split& split, size_t keep);

}  // namespace growmlp::automatic
