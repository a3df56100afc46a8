#include "validation/sample.hpp"

namespace growmlp {

Sample draw_sample(const Schema& schema, const Table& table, size_t size, const Random& random) {
  if (table.rows() <= size) return {table};
  const double share = static_cast<double>(size) / static_cast<double>(table.rows());
  std::vector<size_t> rows;
  const auto offer = [&](size_t row, double chance) {
    if (random.fork(row).uniform() < chance) rows.push_back(row);
  };
  if (schema.task == Task::regress) {
    for (size_t row = 0; row < table.rows(); ++row) offer(row, share);
    return {table.select(rows)};
  }
  std::vector<double> factors(schema.classes.size());
  // The counts, at first.
  for_each_class(schema, table, [&](size_t /*row*/, size_t label) {
    if (label < factors.size()) ++factors[label];
  });
  const double fewest = static_cast<double>(size) / static_cast<double>(4 * factors.size());
  for (double& factor : factors) factor = std::clamp(factor / fewest, 1.0, 1 / share);
  for_each_class(schema, table, [&](size_t row, size_t label) {
    offer(row, label < factors.size() ? 1 / factors[label] : 1);
  });
  return {table.select(rows), factors};
}

size_t sample_capacity(const Schema& schema, size_t memory_budget) {
  constexpr size_t kFewestRows = 2000;
  constexpr size_t kShareOfBudget = 5;
  // Each row also has its weight, its place, and its loss in the trials.
  const size_t row_bytes = sizeof(double) * (schema.inputs.size() + 2 * schema.outputs() + 8);
  return std::max(kFewestRows, memory_budget / kShareOfBudget / row_bytes);
}

}  // namespace growmlp
