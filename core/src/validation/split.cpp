#include "validation/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "growmlp/error.hpp"
#include "support/fingerprint.hpp"
#include "support/text.hpp"
#include "validation/blocks.hpp"
#include "validation/parts.hpp"

namespace growmlp {
namespace {

constexpr size_t kFolds = 5;
/// The part for the only row of a class, which no fold holds out.
constexpr size_t kSingletons = kFolds;

/// For each row, a hash of its cells in these columns.
std::vector<std::uint64_t> row_keys(const Table& table, std::span<const std::string> columns) {
  std::vector<std::uint64_t> keys(table.rows());
  for (const std::string& name : columns) {
    const size_t index = table.find(name);
    const Column& column = table.cells().column(index);
    table.cells().for_each(index, [&](size_t row, Cell cell) {
      const double number = column.number(cell);
      const std::uint64_t own = std::isnan(number) ? cell.key() : Cell(number + 0.0).key();
      keys[row] = Fingerprint().add(keys[row]).add(own).add(own >> 32U).value();
    });
  }
  return keys;
}

size_t distinct_count(std::vector<std::uint64_t> keys) {
  std::ranges::sort(keys);
  return std::unique(keys.begin(), keys.end()) - keys.begin();
}

/// Whether new rows will repeat the distinct ones, as in a truth table or a designed experiment.
/// Holding all copies of one out would then ask a model for what it will never need.
bool is_whole_domain(const Schema& schema, const Table& table, size_t distinct) {
  constexpr size_t kFewRows = 16;
  constexpr size_t kManyCopies = 20;
  constexpr size_t kFewValues = 32;
  constexpr double kLeastCoverage = 0.25;
  if (distinct <= kFewRows || table.rows() >= kManyCopies * distinct) return true;
  double combinations = 1;
  for (const std::string& name : schema.input_columns()) {
    const size_t values = distinct_count(row_keys(table, {&name, 1}));
    const Variable& input = *std::ranges::find(schema.inputs, name, &Variable::name);
    combinations *= static_cast<double>(values);
    if ((input.kind == Variable::Kind::number && values > kFewValues) ||
        static_cast<double>(distinct) < kLeastCoverage * combinations)
      return false;
  }
  return true;
}

/// Whole groups go, largest first, each into the part that is smallest so far.
std::vector<size_t> deal_groups(std::span<const std::uint64_t> keys, size_t folds, Random random) {
  std::unordered_map<std::uint64_t, size_t> sizes;
  std::vector<std::uint64_t> groups;
  for (const std::uint64_t key : keys) {
    if (sizes[key]++ == 0) groups.push_back(key);
  }
  random.shuffle(std::span(groups));
  std::ranges::stable_sort(groups, std::greater{}, [&](std::uint64_t key) { return sizes[key]; });
  std::unordered_map<std::uint64_t, size_t> part_of;
  std::vector<size_t> totals(folds);
  for (const std::uint64_t key : groups) {
    const auto smallest = std::ranges::min_element(totals);
    *smallest += sizes[key];
    part_of[key] = smallest - totals.begin();
  }
  std::vector<size_t> parts(keys.size());
  std::ranges::transform(keys, parts.begin(), [&](std::uint64_t key) { return part_of[key]; });
  return parts;
}

/// Deals the first row with each key, and its copies follow it.
std::vector<size_t> deal_distinct(std::span<const std::uint64_t> keys,
                                  std::span<const size_t> classes, size_t folds,
                                  const Random& random) {
  std::unordered_map<std::uint64_t, size_t> places;
  std::vector<size_t> first_classes;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (places.emplace(keys[row], places.size()).second) first_classes.push_back(classes[row]);
  }
  const std::vector<size_t> dealt =
      deal(first_classes, folds, random, [&](size_t n) { return n % folds; });
  std::vector<size_t> parts(keys.size());
  std::ranges::transform(keys, parts.begin(),
                         [&](std::uint64_t key) { return dealt[places[key]]; });
  return parts;
}

/// The only row of a class gets the part after the folds. Sets `grouped_by` as in a Split.
std::vector<size_t> deal_rows(const Schema& schema, const Table& table,
                              const Dependence& dependence, std::span<const size_t> classes,
                              size_t folds, const Random& random,
                              std::vector<std::string>& grouped_by) {
  if (dependence.validation == Validation::blocks) return deal_into_blocks(schema, table, folds);
  const auto groups =
      dependence.validation == Validation::groups ? dependence.column : std::nullopt;
  grouped_by = groups ? std::vector{*groups} : schema.input_columns();
  std::vector<std::uint64_t> keys = row_keys(table, grouped_by);
  const size_t distinct = distinct_count(keys);
  if (!groups && (distinct == keys.size() || is_whole_domain(schema, table, distinct))) {
    std::iota(keys.begin(), keys.end(), 0);
    grouped_by.clear();
  }
  return groups ? deal_groups(keys, folds, random) : deal_distinct(keys, classes, folds, random);
}

}  // namespace

void check_groups(const Table& table, const std::string& name) {
  const size_t index = table.find(name);
  const Column& column = table.cells().column(index);
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}, column {}: {}.", table.source(), quote(name), cause));
  };
  if (distinct_count(row_keys(table, {&name, 1})) < 2)
    refuse("validation needs two groups or more, with rows that have weight");
  if (column.texts && column.texts->overflowed())
    refuse("so many groups must be numbered, not named");
  table.cells().for_each(index, [&](size_t row, Cell cell) {
    if (std::isnan(cell.number()) && column.text(cell).empty())
      throw InputError(table.place(index, row) + ": the group is empty.");
  });
}

std::vector<size_t> deal_into_folds(const Schema& schema, const Table& table,
                                    const Dependence& dependence, size_t folds,
                                    const Random& random) {
  std::vector<size_t> classes(table.rows());
  if (schema.task == Task::classify)
    for_each_class(schema, table, [&](size_t row, size_t own) { classes[row] = own; });
  std::vector<std::string> grouped_by;
  return deal_rows(schema, table, dependence, classes, folds, random, grouped_by);
}

JoinedRows::JoinedRows(const Schema& schema, std::span<const Part> parts, TableRows::Targets kind) {
  parts_.reserve(parts.size());
  for (const auto& [table, weighting, targets] : parts) {
    parts_.emplace_back(schema, table, targets == TableRows::Targets::zero ? targets : kind,
                        weighting);
    ends_.push_back((ends_.empty() ? 0 : ends_.back()) + table.rows());
  }
}

void JoinedRows::read(size_t first, size_t count, const RowTile& tile) const {
  for (size_t done = 0; done < count;) {
    const size_t row = first + done;
    const size_t part = std::ranges::upper_bound(ends_, row) - ends_.begin();
    const size_t run = std::min(count - done, ends_[part] - row);
    parts_[part].read(row + parts_[part].rows() - ends_[part], run, from_row(tile, done));
    std::fill_n(tile.parts + done, run, part);
    done += run;
  }
}

bool has_gaps(const Schema& schema, const Table& table) {
  return schema.targets.size() > 1 && rows_with_targets(schema, table).rows() < table.rows();
}

Weighting weighting_of(const Schema& schema, const Sample& sample,
                       const std::optional<std::string>& column, bool balanced) {
  const Table& table = sample.table;
  if (!column && !balanced && sample.class_factors.empty() && table.rows() > 0) return {};
  const size_t index = column ? table.find(*column) : 0;
  std::vector<double> totals(std::max<size_t>(schema.classes.size(), 1));
  const auto add = [&](size_t row, size_t label) {
    const double weight = column ? table.number(index, row) : 1;
    if (weight < 0) throw InputError(table.place(index, row) + ": a weight cannot be negative.");
    if (label < totals.size()) totals[label] += weight;
  };
  if (schema.task == Task::classify) for_each_class(schema, table, add);
  for (size_t row = 0; row < table.rows() && schema.task == Task::regress; ++row) add(row, 0);

  std::vector<double> factors = sample.class_factors;
  factors.resize(totals.size(), 1);
  for (size_t c = 0; c < totals.size() && balanced; ++c)
    factors[c] = totals[c] > 0 ? 1 / totals[c] : 0;
  const double mean = std::inner_product(totals.begin(), totals.end(), factors.begin(), 0.0) /
                      static_cast<double>(table.rows());
  if (!std::isnormal(mean)) {
    throw InputError(
        fmt::format("{}: there must be rows, with weights whose sum is above zero and finite.",
                    table.source()));
  }
  return {column, std::move(factors), 1 / mean};
}

size_t Split::rows() const {
  size_t count = 0;
  for (const Part& part : parts) count += part.table.rows();
  return count;
}

std::vector<Part> Split::final_rows() const {
  std::vector<Part> usable;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (((final_parts >> part) & 1U) != 0) usable.push_back(parts[part]);
  }
  return usable;
}

size_t Split::training_rows() const {
  size_t count = 0;
  for (const Part& part : final_rows()) count += part.table.rows();
  return count;
}

size_t Split::folds_for(size_t held_out_rows) const {
  constexpr size_t kEnoughOfAClass = 10;
  const auto needed = [](size_t wanted, size_t all) { return (wanted * kFolds + all - 1) / all; };
  return std::min(
      folds.size(),
      std::max(
          needed(static_cast<size_t>(static_cast<double>(held_out_rows) / event_share), rows()),
          needed(kEnoughOfAClass, std::max<size_t>(rarest_rows, 1))));
}

Split cross_validation(const Schema& schema, const Part& rows, const Dependence& dependence,
                       const Random& random) {
  const Table& table = rows.table;
  std::vector<size_t> classes(table.rows());
  std::vector<size_t> counts(schema.classes.size());
  if (schema.task == Task::classify)
    for_each_class(schema, table, [&](size_t row, size_t own) { ++counts[classes[row] = own]; });
  Split split{.parts = {}, .folds = {}, .rarest_rows = table.rows()};
  for (const size_t count : counts) {
    const bool rare = count > 1 && 4 * count * counts.size() < table.rows();
    if (rare) split.rarest_rows = std::min(split.rarest_rows, count);
  }

  const std::vector<size_t> parts =
      deal_rows(schema, table, dependence, classes, kFolds, random, split.grouped_by);
  // Every fold is evaluated, since errors vary more between groups than between rows.
  if (dependence.validation != Validation::random) split.rarest_rows = 1;
  split.validation = dependence.validation;
  if (counts.size() == 2) {
    split.rarer_share =
        static_cast<double>(std::ranges::min(counts)) / static_cast<double>(table.rows());
  }
  if (loss_of(schema).link == Link::exponential) {
    const auto events = std::ranges::count_if(numbers_in(table, schema.targets[0].name),
                                              [](double y) { return y > 0; });
    split.event_share = static_cast<double>(events + 1) / static_cast<double>(table.rows() + 1);
  }

  std::array<std::vector<size_t>, kFolds + 1> members;
  for (size_t row = 0; row < parts.size(); ++row) members.at(parts[row]).push_back(row);
  if (dependence.validation == Validation::groups) {
    // Comparisons take a stretch of a part as one piece of evidence, so it must hold whole groups.
    const std::vector<std::uint64_t> keys = row_keys(table, split.grouped_by);
    for (std::vector<size_t>& own : members)
      std::ranges::stable_sort(own, {}, [&](size_t row) { return keys[row]; });
  }
  for (const std::vector<size_t>& own : members)
    split.parts.push_back({table.select(own), rows.weighting});
  // A rare label that occurs once is likely mistyped, and would earn a unit of its own. Such rows
  // join only the last training.
  const size_t singletons = members[kSingletons].size();
  const std::uint32_t usable =
      10 * singletons < table.rows() ? all_parts_but(kSingletons) : kAllParts;
  for (size_t part = 0; part < kFolds && (part == 0 || !members.at(part).empty()); ++part)
    split.folds.push_back(usable & all_parts_but(part));
  return split;
}

Split given_validation(Part training, Part validation) {
  return {.parts = {std::move(validation), std::move(training)},
          .folds = {all_parts_but(0)},
          .final_parts = all_parts_but(0),
          .validation = Validation::given};
}

Split thinned(const Schema& schema, Split split, size_t rows, const Random& random) {
  constexpr size_t kFewestInPart = 500;
  const size_t all = split.rows();
  if (all <= rows) return split;
  for (auto& [table, weighting, targets] : split.parts) {
    const Sample sample =
        draw_sample(schema, table, std::max(table.rows() * rows / all, kFewestInPart), random);
    if (!sample.class_factors.empty()) {
      weighting.class_factors.resize(sample.class_factors.size(), 1);
      for (size_t c = 0; c < sample.class_factors.size(); ++c)
        weighting.class_factors[c] *= sample.class_factors[c];
      weighting.scale *=
          static_cast<double>(sample.table.rows()) / static_cast<double>(table.rows());
    }
    table = sample.table;
  }
  return split;
}

std::vector<bool> rows_held_out(const Split& split, const Table& table) {
  std::vector<bool> held;
  if (split.final_parts != kAllParts) return held;
  const auto mark = [&](size_t first, size_t count) {
    held.resize(std::max(held.size(), first + count));
    std::fill_n(held.begin() + static_cast<std::ptrdiff_t>(first), count, true);
  };
  const Table& judged = split.parts[0].table;
  judged.cells().stored_rows().for_each(0, judged.rows(), mark);
  if (split.validation == Validation::later_rows || split.validation == Validation::blocks) {
    // A row that the sample passed over goes with the sampled row before it.
    const std::vector<bool> in_first_part = held;
    for (const Part& part : split.parts)
      part.table.cells().stored_rows().for_each(0, part.table.rows(), mark);
    const std::vector<bool> sampled = std::exchange(held, {});
    bool holding = false;
    table.cells().stored_rows().for_each(0, table.rows(), [&](size_t first, size_t count) {
      for (size_t row = first; row < first + count; ++row) {
        if (row < sampled.size() && sampled[row])
          holding = row < in_first_part.size() && in_first_part[row];
        if (holding) mark(row, 1);
      }
    });
  }
  if (split.grouped_by.empty()) return held;
  const std::vector<std::uint64_t> listed = row_keys(judged, split.grouped_by);
  const std::unordered_set<std::uint64_t> judged_keys(listed.begin(), listed.end());
  constexpr size_t kBlockRows = 4096;
  for (size_t first = 0; first < table.rows(); first += kBlockRows) {
    const Table block = table.slice(first, std::min(kBlockRows, table.rows() - first));
    const std::vector<std::uint64_t> keys = row_keys(block, split.grouped_by);
    for (size_t row = 0; row < keys.size(); ++row) {
      if (judged_keys.contains(keys[row])) mark(block.cells().stored_rows()[row], 1);
    }
  }
  return held;
}

}  // namespace growmlp
