#pragma once

#include "growmlp/random.hpp"
#include "growmlp/rows.hpp"

namespace growmlp {

/// Deals the rows at random into `parts` parts, each class evenly, and returns them in the order
/// of their parts, so that a back end can skip whole tiles. The only row of a class goes to a part
/// of its own, `parts`: held out, it could only be got wrong.
MemoryRows deal_into_parts(const MemoryRows& rows, Task task, size_t parts, Random random);

inline constexpr size_t kHeldOutPart = 1;
/// The same, with this share of the rows in kHeldOutPart. A share of zero changes nothing.
MemoryRows hold_out(const MemoryRows& rows, Task task, double share, Random random);

inline std::uint32_t all_parts_but(size_t part) { return ~(1U << part); }

}  // namespace growmlp
