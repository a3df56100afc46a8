#include "methods/auto/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "support/text.hpp"
#include "table/column_statistics.hpp"
#include "validation/parts.hpp"

namespace growmlp::automatic {
namespace {

/// A fifth of the rows is held out at a time.
constexpr size_t kParts = 5;
constexpr size_t kLoners = kParts;
/// Folds are added until this many rows have been held out: fewer make the stop too noisy.
constexpr size_t kEnoughHeldOut = 800;

Random dealer(const Job& job) { return Random(job.options.seed).fork("parts"); }

/// Calls visit(row, part) for some of the table's rows. Whole groups go, largest first, each into
/// the part that is smallest so far.
void deal_groups(const Job& job, const Table& sample, const std::string& name,
                 const std::function<void(size_t, size_t)>& visit) {
  const Table& table = job.table;
  const size_t column = table.find(name);
  Tallies groups = tally_texts(table, column, SIZE_MAX, [](auto&&...) { return true; });
  if (groups.size() < 2) {
    throw InputError(fmt::format("{}, column {}: validation needs two groups or more.",
                                 table.source(), quote(name)));
  }
  if (const auto& texts = table.cells().column(column).texts; texts && texts->overflowed()) {
    throw InputError(fmt::format("{}, column {}: so many groups must be numbered, not named.",
                                 table.source(), quote(name)));
  }
  dealer(job).shuffle(std::span(groups));
  std::ranges::stable_sort(groups, std::greater{},
                           [](const auto& group) { return group.second.rows; });
  std::map<std::string, size_t> part_of;
  std::array<size_t, kParts> sizes{};
  for (const auto& [group, tally] : groups) {
    if (group.empty())
      throw InputError(table.place(column, tally.first_row) + ": the group is empty.");
    auto* smallest = std::ranges::min_element(sizes);
    *smallest += tally.rows;
    part_of[group] = smallest - sizes.begin();
  }
  for (size_t row = 0; row < sample.rows(); ++row) visit(row, part_of.at(sample.text(column, row)));
}

/// By a draw for each of the table's rows, so that no wider sample holds out what a narrower one
/// trained on.
size_t drawn_part(const Random& dealer, size_t stored_row) {
  return dealer.fork(stored_row).below(kParts);
}

std::vector<size_t> drawn_parts(const MemoryRows& rows, Task task, const Table& sample,
                                const Random& random) {
  const auto stratum = [&](size_t row) {
    return task == Task::classify ? class_of(rows.targets_of(row)) : 0;
  };
  std::vector<size_t> counts(rows.targets() + 1);
  for (size_t row = 0; row < rows.rows(); ++row) ++counts[stratum(row)];
  std::vector<size_t> parts(rows.rows());
  for (size_t row = 0; row < parts.size(); ++row) {
    parts[row] =
        counts[stratum(row)] == 1 ? kLoners : drawn_part(random, sample.cells().stored_rows()[row]);
  }
  return parts;
}

MemoryRows weighted_rows(const AutomaticMethod& method, const Schema& schema,
                         const Sample& sample) {
  return in_memory(TableRows(schema, sample.table, TableRows::Targets::read,
                             weighting_of(method, schema, sample)));
}

Split with_validation(MemoryRows rows, const AutomaticMethod& method, const Job& job,
                      const Schema& schema) {
  const Table table =
      rows_with_targets(schema, with_schema_names(schema, method.validation.value()));
  const size_t most = std::min(std::max(rows.rows(), kSmallTable), job.capacity());
  const MemoryRows extra =
      weighted_rows(method, schema,
                    draw_sample(schema, table, most, Random(job.options.seed).fork("validation")));
  std::vector<size_t> parts(rows.rows(), 1);
  for (size_t row = 0; row < extra.rows(); ++row)
    rows.add(extra.inputs_of(row), extra.targets_of(row), extra.weight_of(row));
  parts.resize(rows.rows(), 0);
  return {sorted_by_part(rows, parts), {all_parts_but(0)}, all_parts_but(0)};
}

}  // namespace

Weighting weighting_of(const AutomaticMethod& method, const Schema& schema, const Sample& sample) {
  const Table& table = sample.table;
  const size_t column = method.weights ? table.find(*method.weights) : 0;
  std::vector<double> totals(std::max<size_t>(schema.classes.size(), 1));
  const auto add = [&](size_t row, size_t label) {
    const double weight = method.weights ? table.number(column, row) : 1;
    if (weight < 0) throw InputError(table.place(column, row) + ": a weight cannot be negative.");
    if (label < totals.size()) totals[label] += weight;
  };
  if (schema.task == Task::classify) for_each_class(schema, table, add);
  for (size_t row = 0; row < table.rows() && schema.task == Task::regress; ++row) add(row, 0);

  std::vector<double> factors = sample.class_factors;
  factors.resize(totals.size(), 1);
  for (size_t c = 0; c < totals.size() && method.balanced; ++c)
    factors[c] = totals[c] > 0 ? 1 / totals[c] : 0;
  const double mean = std::inner_product(totals.begin(), totals.end(), factors.begin(), 0.0) /
                      static_cast<double>(table.rows());
  if (!std::isnormal(mean)) {
    throw InputError(
        fmt::format("{}: there must be rows, with weights whose sum is above zero and finite.",
                    table.source()));
  }
  return {method.weights, std::move(factors), 1 / mean};
}

Split split_rows(const AutomaticMethod& method, const Job& job, const Schema& schema,
                 const Sample& sample) {
  MemoryRows rows = weighted_rows(method, schema, sample);
  if (method.validation) return with_validation(std::move(rows), method, job, schema);

  std::vector<size_t> parts(rows.rows());
  if (method.groups) {
    deal_groups(job, sample.table, *method.groups,
                [&](size_t row, size_t part) { parts[row] = part; });
  } else {
    parts = is_large(job) ? drawn_parts(rows, schema.task, sample.table, dealer(job))
                          : deal(rows, schema.task, kLoners, dealer(job),
                                 [](size_t n) { return n % kParts; });
  }
  std::array<double, kParts + 1> totals{};
  for (size_t row = 0; row < parts.size(); ++row) totals.at(parts[row]) += rows.weight_of(row);
  // A rare label that occurs once is likely mistyped, and the criterion would give it a unit of its
  // own. Such rows join only the last training.
  const bool few_loners = 10 * totals[kLoners] < static_cast<double>(rows.rows());
  const std::uint32_t usable = few_loners ? all_parts_but(kLoners) : kAllParts;
  const size_t wanted = is_large(job)   ? 1
                        : method.groups ? kParts
                                        : (kEnoughHeldOut * kParts + rows.rows() - 1) / rows.rows();
  Split split{sorted_by_part(rows, parts), {}};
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

std::vector<bool> held_out_rows(const AutomaticMethod& method, const Job& job,
                                const Sample& sample) {
  std::vector<bool> held;
  const Runs& stored = (method.groups ? job.table : sample.table).cells().stored_rows();
  const auto mark = [&](size_t row, size_t part) {
    if (part != 0) return;
    held.resize(std::max(held.size(), stored[row] + 1));
    held[stored[row]] = true;
  };
  if (method.groups) {
    deal_groups(job, job.table, *method.groups, mark);
  } else if (!method.validation) {
    const Random random = dealer(job);
    for (size_t row = 0; row < stored.size(); ++row) mark(row, drawn_part(random, stored[row]));
  }
  return held;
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
