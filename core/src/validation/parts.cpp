#include "validation/parts.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "features/encoding.hpp"

namespace growmlp {

std::vector<size_t> deal(std::span<const size_t> classes, size_t singleton_part, Random random,
                         const std::function<size_t(size_t)>& part_for) {
  std::vector<size_t> order(classes.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(std::span(order));
  std::map<size_t, std::vector<size_t>> strata;
  for (const size_t row : order) strata[classes[row]].push_back(row);

  std::vector<size_t> parts(classes.size());
  size_t dealt = 0;
  for (const auto& [label, members] : strata) {
    for (const size_t row : members)
      parts[row] = members.size() == 1 ? singleton_part : part_for(dealt++);
  }
  return parts;
}

MemoryRows sorted_by_part(const MemoryRows& rows, std::span<const size_t> parts) {
  std::vector<size_t> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t row) { return parts[row]; });
  MemoryRows result(rows.inputs(), rows.targets());
  result.reserve(rows.rows());
  for (const size_t row : order) {
    result.add(rows.inputs_of(row), rows.targets_of(row), rows.weight_of(row), parts[row]);
  }
  return result;
}

MemoryRows hold_out(const MemoryRows& rows, Task task, double share, Random random) {
  if (share == 0) return rows;
  const auto held = [&](size_t n) { return std::floor(share * static_cast<double>(n)); };
  std::vector<size_t> classes(rows.rows());
  for (size_t row = 0; row < rows.rows() && task == Task::classify; ++row)
    classes[row] = class_of(rows.targets_of(row));
  return sorted_by_part(rows, deal(classes, 0, random, [&](size_t n) {
                          return held(n + 1) > held(n) ? kHeldOutPart : 0;
                        }));
}

void HeldOutAtRandom::read(size_t first, size_t count, const RowTile& tile) const {
  source().read(first, count, tile);
  for (size_t i = 0; i < count; ++i)
    tile.parts[i] = random_.fork(first + i).uniform() < share_ ? kHeldOutPart : 0;
}

}  // namespace growmlp
