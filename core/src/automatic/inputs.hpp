#pragma once

#include "automatic/workshop.hpp"

namespace growmlp::automatic {

/// The schema with only the `keep` inputs that a small network misses most.
Schema most_useful_inputs(const AutomaticMethod& method, const Job& job, const Deadline& deadline,
                          size_t keep);

}  // namespace growmlp::automatic
