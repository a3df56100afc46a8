#pragma once

#include <functional>

#include "engine/row_view.hpp"
#include "growmlp/random.hpp"

namespace growmlp {

/// Deals rows at random, each class evenly: `part_for(n)` is the part of the n-th. The only row of
/// a class goes to `singleton_part`, since held out it could only be got wrong.
std::vector<size_t> deal(std::span<const size_t> classes, size_t singleton_part, Random random,
                         const std::function<size_t(size_t)>& part_for);

/// The rows with these parts, in the order of the parts, so that a back end can skip whole tiles.
MemoryRows sorted_by_part(const MemoryRows& rows, std::span<const size_t> parts);

inline constexpr size_t kHeldOutPart = 1;
/// Puts this share of the rows in kHeldOutPart. A share of zero changes nothing.
MemoryRows hold_out(const MemoryRows& rows, Task task, double share, Random random);

/// The same for rows that are too many to copy, by a draw for each.
class HeldOutAtRandom final : public RowView {
 public:
  HeldOutAtRandom(const RowSource& rows, double share, Random random)
      : RowView(rows), share_(share), random_(random) {}
  void read(size_t first, size_t count, const RowTile& tile) const override;

 private:
  double share_;
  Random random_;
};

inline std::uint32_t all_parts_but(size_t part) { return ~(1U << part); }

}  // namespace growmlp
