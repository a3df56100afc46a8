#include "data/parts.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "data/encoding.hpp"

namespace growmlp {

namespace {

/// `part_for(n)` is the part of the n-th row dealt.
template <class PartFor>
MemoryRows deal(const MemoryRows& rows, Task task, size_t part_of_loners, Random random,
                const PartFor& part_for) {
  std::vector<size_t> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(std::span(order));
  std::map<size_t, std::vector<size_t>> strata;
  for (const size_t row : order) {
    strata[task == Task::classify ? class_of(rows.targets_of(row)) : 0].push_back(row);
  }
  std::vector<size_t> part_of(rows.rows());
  size_t dealt = 0;
  for (const auto& [label, members] : strata) {
    for (const size_t row : members)
      part_of[row] = members.size() == 1 ? part_of_loners : part_for(dealt++);
  }
  std::ranges::stable_sort(order, {}, [&](size_t row) { return part_of[row]; });
  MemoryRows result(rows.inputs(), rows.targets());
  for (const size_t row : order) {
    result.add(rows.inputs_of(row), rows.targets_of(row), rows.weight_of(row), part_of[row]);
  }
  return result;
}

}  // namespace

MemoryRows deal_into_parts(const MemoryRows& rows, Task task, size_t parts, Random random) {
  return deal(rows, task, parts, random, [&](size_t n) { return n % parts; });
}

MemoryRows hold_out(const MemoryRows& rows, Task task, double share, Random random) {
  if (share == 0) return rows;
  const auto held = [&](size_t n) { return std::floor(share * static_cast<double>(n)); };
  return deal(rows, task, 0, random,
              [&](size_t n) { return held(n + 1) > held(n) ? kHeldOutPart : 0; });
}

}  // namespace growmlp
