#include "validation/blocks.hpp"

#include <algorithm>
#include <numeric>

#include "validation/probe.hpp"

namespace growmlp {
namespace {

/// How far each row's inputs are from those of the row before it.
std::vector<double> steps_of(const Schema& schema, const Table& table) {
  std::vector<double> steps(table.rows());
  for (const RankedColumn& column : ranked_inputs(schema, table, 16)) {
    for (size_t row = 1; row < steps.size(); ++row) steps[row] += column.distance(row, row - 1);
  }
  return steps;
}

/// A step that is this many times the median one starts a run.
double jump_of(std::vector<double> steps) {
  constexpr double kJumpOverMedian = 12;
  const auto middle = steps.begin() + static_cast<std::ptrdiff_t>(steps.size() / 2);
  std::ranges::nth_element(steps, middle);
  return kJumpOverMedian * *middle;
}

/// The rows of each class, in order.
std::vector<std::vector<size_t>> rows_by_class(const Schema& schema, const Table& table) {
  std::vector<std::vector<size_t>> rows(schema.classes.size());
  if (schema.task == Task::classify)
    for_each_class(schema, table, [&](size_t row, size_t label) { rows[label].push_back(row); });
  return rows;
}

/// Gives these rows their blocks, of about equal length. Each cut moves to the nearest start of a
/// run, if any is within a block's length.
void cut(std::span<const size_t> rows, const std::vector<bool>& starts_run, size_t blocks,
         std::vector<size_t>& block_of) {
  for (size_t block = 0, first = 0; block < blocks; ++block) {
    size_t end = (block + 1) * rows.size() / blocks;
    for (size_t shift = 0; end < rows.size() && shift < rows.size() / blocks; ++shift) {
      const bool later = end + shift < rows.size() && starts_run[rows[end + shift]];
      if (!later && !starts_run[rows[end - shift]]) continue;
      end = later ? end + shift : end - shift;
      break;
    }
    for (; first < end; ++first) block_of[rows[first]] = block;
  }
}

}  // namespace

bool comes_in_runs(const Schema& schema, const Table& table) {
  constexpr size_t kShortestRun = 4;
  const std::vector<double> targets = numbers_in(table, schema.targets[0].name);
  const std::vector<double> steps = steps_of(schema, table);
  const double jump = jump_of(steps);
  size_t changes = 0;
  double in_jumps = 0;
  for (size_t row = 1; row < steps.size(); ++row) {
    changes += targets[row] != targets[row - 1] ? 1 : 0;
    in_jumps += steps[row] > jump ? steps[row] : 0;
  }
  return kShortestRun * changes < steps.size() ||
         in_jumps > 0.75 * std::accumulate(steps.begin(), steps.end(), 0.0);
}

bool has_a_class_in_one_run(const Schema& schema, const Table& table) {
  constexpr size_t kShortestRun = 5;
  return std::ranges::any_of(rows_by_class(schema, table), [&](const std::vector<size_t>& rows) {
    return rows.size() >= kShortestRun && rows.back() - rows.front() + 1 == rows.size();
  });
}

std::vector<size_t> deal_into_blocks(const Schema& schema, const Table& table, size_t blocks) {
  const std::vector<double> steps = steps_of(schema, table);
  const double jump = jump_of(steps);
  std::vector<bool> starts_run(table.rows());
  for (size_t row = 1; row < steps.size(); ++row) starts_run[row] = steps[row] > jump;
  const auto by_class = rows_by_class(schema, table);
  for (const std::vector<size_t>& rows : by_class) {
    for (size_t k = 0; k < rows.size(); ++k) {
      if (k == 0 || rows[k] != rows[k - 1] + 1) starts_run[rows[k]] = true;
    }
  }
  std::vector<size_t> all(table.rows());
  std::iota(all.begin(), all.end(), 0);
  std::vector<size_t> block_of(table.rows());
  cut(all, starts_run, blocks, block_of);
  for (const std::vector<size_t>& rows : by_class) {
    std::vector<size_t> counts(blocks);
    for (const size_t row : rows) ++counts[block_of[row]];
    if (5 * std::ranges::max(counts) > 3 * rows.size()) cut(rows, starts_run, blocks, block_of);
  }
  // Cuts that met leave empty blocks, whose numbers the later ones take.
  std::vector<size_t> numbers(blocks + 1);
  for (const size_t block : block_of) numbers[block + 1] = 1;
  std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
  for (size_t& block : block_of) block = numbers[block];
  return block_of;
}

}  // namespace growmlp
