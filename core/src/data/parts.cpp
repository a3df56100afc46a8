#include "data/parts.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "data/encoding.hpp"

namespace growmlp {

MemoryRows deal_into_parts(const MemoryRows& rows, Task task, size_t parts, Random random) {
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
    for (const size_t row : members) part_of[row] = members.size() == 1 ? parts : dealt++ % parts;
  }
  std::ranges::stable_sort(order, {}, [&](size_t row) { return part_of[row]; });
  MemoryRows result(rows.inputs(), rows.targets());
  for (const size_t row : order) {
    result.add(rows.inputs_of(row), rows.targets_of(row), rows.weight_of(row), part_of[row]);
  }
  return result;
}

}  // namespace growmlp
