#pragma once

#include "methods/job.hpp"

namespace growmlp::automatic {

/// Adds `count` made-up rows near the real ones, whose targets are the teachers' mean answer. That
/// passes much of an ensemble's steadiness on to one small network.
void add_taught_rows(const Job& job, std::span<const Network* const> teachers, size_t count,
                     MemoryRows& rows);

}  // namespace growmlp::automatic
