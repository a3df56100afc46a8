#include "automatic/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "data/encoding.hpp"
#include "data/parts.hpp"
#include "data/text.hpp"

namespace growmlp::automatic {
namespace {

/// A fifth of the rows is held out at a time.
constexpr size_t kParts = 5;
constexpr size_t kLoners = kParts;
/// Folds are added until this many rows have been held out: fewer make the stop too noisy.
constexpr size_t kEnoughHeldOut = 800;

/// With a mean of 1, so that a decay means the same whatever their unit.
std::vector<double> row_weights(const AutomaticMethod& method, const Table& table,
                                const MemoryRows& rows) {
  std::vector<double> weights(rows.rows(), 1.0);
  if (method.weights) {
    const size_t column = table.find(*method.weights);
    for (size_t row = 0; row < weights.size(); ++row) {
      weights[row] = table.number(column, row);
      if (weights[row] < 0)
        throw InputError(table.place(column, row) + ": a weight cannot be negative.");
    }
  }
  if (method.balanced) {
    std::map<size_t, double> totals;
    for (size_t row = 0; row < weights.size(); ++row)
      totals[class_of(rows.targets_of(row))] += weights[row];
    for (size_t row = 0; row < weights.size(); ++row) {
      if (weights[row] > 0) weights[row] /= totals[class_of(rows.targets_of(row))];
    }
  }
  const double mean =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
  if (!std::isnormal(mean)) {
    throw InputError(
        fmt::format("{}: there must be rows, with weights whose sum is above zero and finite.",
                    table.source()));
  }
  for (double& weight : weights) weight /= mean;
  return weights;
}

/// Whole groups, largest first, each into the part that is smallest so far.
std::vector<size_t> parts_by_group(const Table& table, const std::string& name, Random random) {
  const size_t column = table.find(name);
  std::map<std::string, std::vector<size_t>> by_name;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.text(column, row).empty())
      throw InputError(table.place(column, row) + ": the group is empty.");
    by_name[table.text(column, row)].push_back(row);
  }
  if (by_name.size() < 2) {
    throw InputError(fmt::format("{}, column {}: validation needs two groups or more.",
                                 table.source(), quote(name)));
  }
  std::vector<std::vector<size_t>> groups;
  groups.reserve(by_name.size());
  for (auto& [group, rows] : by_name) groups.push_back(std::move(rows));
  random.shuffle(std::span(groups));
  std::ranges::stable_sort(groups, std::greater{}, [](const auto& rows) { return rows.size(); });
  std::vector<size_t> parts(table.rows());
  std::array<size_t, kParts> sizes{};
  for (const auto& rows : groups) {
    auto* smallest = std::ranges::min_element(sizes);
    *smallest += rows.size();
    for (const size_t row : rows) parts[row] = smallest - sizes.begin();
  }
  return parts;
}

}  // namespace

Split split_rows(const AutomaticMethod& method, const Job& job, const Schema& schema) {
  MemoryRows rows = encode(schema, job.table);
  std::vector<double> weights = row_weights(method, job.table, rows);
  if (method.validation) {
    const MemoryRows extra = encode(schema, *method.validation);
    std::vector<size_t> parts(rows.rows(), 1);
    for (size_t row = 0; row < extra.rows(); ++row)
      rows.add(extra.inputs_of(row), extra.targets_of(row));
    const std::vector<double> more = row_weights(method, *method.validation, extra);
    weights.insert(weights.end(), more.begin(), more.end());
    parts.resize(rows.rows(), 0);
    return {sorted_by_part(rows, parts, weights), {all_parts_but(0)}, all_parts_but(0)};
  }

  const Random random = Random(job.options.seed).fork("parts");
  const std::vector<size_t> parts =
      method.groups ? parts_by_group(job.table, *method.groups, random)
                    : deal(rows, schema.task, kLoners, random, [](size_t n) { return n % kParts; });
  std::array<double, kParts + 1> totals{};
  for (size_t row = 0; row < parts.size(); ++row) totals.at(parts[row]) += weights[row];
  // A rare label that occurs once is likely mistyped, and the criterion would give it a unit of its
  // own. Such rows join only the last training.
  const bool few_loners = 10 * totals[kLoners] < static_cast<double>(rows.rows());
  const std::uint32_t usable = few_loners ? all_parts_but(kLoners) : kAllParts;
  const size_t wanted =
      method.groups ? kParts : (kEnoughHeldOut * kParts + rows.rows() - 1) / rows.rows();
  Split split{sorted_by_part(rows, parts, weights), {}};
  for (size_t part = 0; part < std::min(wanted, kParts) && (part == 0 || totals.at(part) > 0);
       ++part) {
    const std::uint32_t training = usable & all_parts_but(part);
    double left = 0;
    for (size_t other = 0; other < totals.size(); ++other)
      left += totals.at(other) * ((training >> other) & 1U);
    if (left == 0) throw InputError(job.table.source() + ": too few rows have any weight.");
    split.folds.push_back(training);
  }
  return split;
}

MemoryRows final_rows(const Split& split) {
  const MemoryRows& all = split.rows;
  MemoryRows rows(all.inputs(), all.targets());
  for (size_t row = 0; row < all.rows(); ++row) {
    if (((split.final_parts >> all.part_of(row)) & 1U) != 0)
      rows.add(all.inputs_of(row), all.targets_of(row), all.weight_of(row));
  }
  return rows;
}

}  // namespace growmlp::automatic
