#pragma once

#include <functional>

#include "growmlp/random.hpp"
#include "growmlp/rows.hpp"

namespace growmlp {

/// Deals rows at random, each class evenly: `part_for(n)` is the part of the n-th. The only row of
/// a class goes to `part_of_loners`, since held out it could only be got wrong.
std::vector<size_t> deal(const MemoryRows& rows, Task task, size_t part_of_loners, Random random,
                         const std::function<size_t(size_t)>& part_for);

/// The rows with these weights and parts, in the order of the parts, so that a back end can skip
/// whole tiles. With no weights, they keep their own.
MemoryRows sorted_by_part(const MemoryRows& rows, std::span<const size_t> parts,
                          std::span<const double> weights = {});

inline constexpr size_t kHeldOutPart = 1;
/// Puts this share of the rows in kHeldOutPart. A share of zero changes nothing.
MemoryRows hold_out(const MemoryRows& rows, Task task, double share, Random random);

inline std::uint32_t all_parts_but(size_t part) { return ~(1U << part); }

}  // namespace growmlp
