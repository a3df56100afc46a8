#include "validation/dependence.hpp"

#include <algorithm>
#include <numeric>

#include "support/text.hpp"
#include "validation/blocks.hpp"
#include "validation/counters.hpp"

namespace growmlp {
namespace {

constexpr size_t kMostComparedColumns = 32;
/// Fewer rows show no pattern, and leave too few to hold out in any other way than at random.
constexpr size_t kFewestOrderedRows = 30;

using RowPairs = std::vector<std::pair<size_t, size_t>>;

/// How far apart the `near` pairs are in one column, as a share of how far the `far` pairs are.
double distance_ratio(const RankedColumn& column, const RowPairs& near, const RowPairs& far) {
  const auto mean = [&](const RowPairs& pairs) {
    double sum = 0;
    for (const auto& [row, other] : pairs) sum += column.distance(row, other);
    return sum / static_cast<double>(pairs.size());
  };
  const double apart = mean(far);
  return apart > 0 ? mean(near) / apart : 1;
}

/// The same for the median column. It is 1 where the pairs say nothing.
double distance_ratio(std::span<const RankedColumn> columns, const RowPairs& near,
                      const RowPairs& far, const std::string& except = {}) {
  std::vector<double> ratios;
  for (const RankedColumn& column : columns) {
    if (column.name != except) ratios.push_back(distance_ratio(column, near, far));
  }
  std::ranges::sort(ratios);
  return ratios.empty() ? 1 : ratios[(ratios.size() - 1) / 2];
}

/// Whether the rows are the nodes of a grid, each about equally often, as a simulator's sweep or a
/// designed experiment has them. Its user wants what lies between the nodes.
bool is_sweep(const Schema& schema, const Table& table) {
  constexpr size_t kMostSweepRows = 200'000;
  const Table head = table.slice(0, std::min(table.rows(), kMostSweepRows));
  std::vector<RankedColumn> columns;
  for (const ColumnEncoding& input : column_encodings(schema.inputs)) {
    if (columns.size() == kMostComparedColumns) return false;
    columns.emplace_back(head, input.name(), input.is_category());
    // Measurements seldom repeat, so most tables end here, at their first column.
    if (2 * columns.back().distinct > head.rows() || columns.back().distinct > 1000) return false;
  }
  std::ranges::stable_sort(columns, {}, &RankedColumn::distinct);
  std::vector<size_t> nodes(head.rows());
  std::vector<size_t> counts{head.rows()};
  double grid = 1;
  for (const RankedColumn& column : columns) {
    std::map<std::pair<size_t, double>, size_t> finer;
    for (size_t row = 0; row < nodes.size(); ++row)
      nodes[row] = finer.try_emplace({nodes[row], column.values[row]}, finer.size()).first->second;
    // A column that follows from the others adds no axis.
    if (finer.size() > counts.size()) grid *= static_cast<double>(column.distinct);
    counts.assign(finer.size(), 0);
    if (grid > 2 * static_cast<double>(counts.size())) return false;
  }
  for (const size_t node : nodes) ++counts[node];
  return std::ranges::max(counts) <= 2 * std::ranges::min(counts);
}

/// Pairs of rows that share a value of the column, and pairs whose values are next to each other.
std::pair<RowPairs, RowPairs> pairs_by_value(const RankedColumn& column,
                                             std::vector<size_t> shuffled_rows) {
  std::ranges::stable_sort(shuffled_rows, {}, [&](size_t row) { return column.values[row]; });
  std::pair<RowPairs, RowPairs> pairs;
  size_t previous = 0;
  for (size_t first = 0, place = 1; place < shuffled_rows.size(); ++place) {
    if (column.distance(shuffled_rows[place], shuffled_rows[place - 1]) > 0) {
      previous = std::exchange(first, place);
    } else {
      pairs.first.emplace_back(shuffled_rows[place], shuffled_rows[place - 1]);
    }
    if (first == 0) continue;
    const size_t partner = previous + (place - first) % (first - previous);
    pairs.second.emplace_back(shuffled_rows[place], shuffled_rows[partner]);
  }
  return pairs;
}

/// Only words and whole numbers name things.
bool could_name_groups(const Schema& schema, const Table& sample, size_t index) {
  const std::string& name = sample.name(index);
  if (std::ranges::count(schema.targets, name, &Variable::name) > 0 ||
      std::ranges::count(schema.date_fields, name, &DateField::column) > 0)
    return false;
  const Column& column = sample.cells().column(index);
  bool could = !column.texts || !column.texts->overflowed();
  sample.cells().for_each(index, [&](size_t /*row*/, Cell cell) {
    const double number = column.number(cell);
    could = could && (std::isnan(number) || number == std::round(number));
  });
  return could;
}

/// The column whose rows are most alike within a value, in the other inputs and in the target, as a
/// patient's visits are. Rows with neighbouring values must not be alike, or it is a measurement.
std::optional<std::string> find_identifier(const Schema& schema, const Table& table) {
  constexpr size_t kFewestGroups = 8;
  constexpr size_t kManyGroups = 30;
  constexpr size_t kFewestPairs = 20;
  const Table sample =
      draw_sample({}, table, std::max<size_t>(3000, 30 * std::sqrt(table.rows())), Random(0)).table;
  std::vector<size_t> shuffled(sample.rows());
  std::iota(shuffled.begin(), shuffled.end(), 0);
  Random(0).shuffle(std::span(shuffled));
  // Names that go with other names only show a hierarchy, as of managers and their departments.
  Schema measured = schema;
  std::erase_if(measured.inputs, [](const Variable& input) { return input.table != nullptr; });
  std::vector<RankedColumn> inputs;
  const RankedColumn target(sample, schema.targets[0].name, schema.task == Task::classify);
  std::optional<std::string> best;
  size_t fewest = SIZE_MAX;
  for (size_t index = 0; index < sample.cells().given_columns(); ++index) {
    if (!could_name_groups(schema, sample, index)) continue;
    const RankedColumn column(sample, sample.name(index), true);
    if (column.distinct < kFewestGroups || column.distinct >= fewest) continue;
    const auto [same, next] = pairs_by_value(column, shuffled);
    // Most rows must have a fellow, which a sample of a large table shows less often.
    if (same.size() < std::max(kFewestPairs, sample.rows() * sample.rows() / table.rows() / 4) ||
        distance_ratio(target, same, next) > 0.8)
      continue;
    if (inputs.empty()) inputs = ranked_inputs(measured, sample, kMostComparedColumns);
    // A few levels, such as species, will recur in new rows, unless their rows are near copies.
    if (distance_ratio(inputs, same, next, column.name) <
        (column.distinct < kManyGroups ? 0.03 : 0.4))
      std::tie(best, fewest) = std::pair(column.name, column.distinct);
  }
  return best;
}

/// The elapsed time of a date that mostly rises, or mostly falls, down the file.
const DateField* find_ordered_date(const Schema& schema, const Table& sample) {
  constexpr double kExceptions = 0.1;
  constexpr size_t kFewestDates = 10;
  for (const DateField& field : schema.date_fields) {
    if (field.part == DateField::Part::elapsed &&
        direction_of(numbers_in(sample, field.name), kExceptions) != 0 &&
        RankedColumn(sample, field.name, false).distinct >= kFewestDates)
      return &field;
  }
  return nullptr;
}

/// Whether a row tells anything of the next one's target, beyond what that one's inputs do.
bool errors_are_alike(const Schema& schema, const Table& sample) {
  constexpr double kLeastCorrelation = 0.1;
  constexpr double kStandardErrors = 4;
  const LinearProbe probe(schema, sample);
  return serial_correlation(probe.residuals(), probe.outputs()) >
         std::max(kLeastCorrelation, kStandardErrors / std::sqrt(sample.rows()));
}

/// Whether a target is a smooth curve down the file, with no noise: each step is close to the last.
bool has_smooth_target(const Schema& schema, const Table& sample) {
  constexpr double kMostChangeOfStep = 0.25;
  if (schema.task == Task::classify) return false;
  return std::ranges::any_of(schema.targets, [&](const Variable& target) {
    const std::vector<double> y = numbers_in(sample, target.name);
    size_t smooth = 0;
    for (size_t row = 2; row < y.size(); ++row) {
      const double step = y[row] - y[row - 1];
      const double change = step - (y[row - 1] - y[row - 2]);
      if (std::abs(change) < kMostChangeOfStep * std::abs(step)) ++smooth;
    }
    return 3 * smooth > 2 * y.size();
  });
}

/// Of the targets and inputs by which the file is sorted, the one with the most values.
std::optional<RankedColumn> find_sort_key(const Schema& schema, const Table& sample) {
  std::optional<RankedColumn> key;
  const auto consider = [&](const std::string& name, bool category) {
    if (!category && direction_of(numbers_in(sample, name)) == 0) return;
    RankedColumn column(sample, name, category);
    const bool sorts = !category || (column.distinct > 1 && column.runs() == column.distinct);
    if (sorts && (!key || column.distinct > key->distinct)) key = std::move(column);
  };
  for (const Variable& target : schema.targets)
    consider(target.name, schema.task == Task::classify);
  for (const ColumnEncoding& input : column_encodings(schema.inputs))
    consider(input.name(), input.is_category());
  return key;
}

/// Whether the sort explains why neighbouring rows are alike. It leaves a row no nearer to the next
/// one, in the other inputs, than to any row with the same key or to the twentieth below it.
bool is_only_sorted(const Schema& schema, const Table& sample, const RankedColumn& key) {
  constexpr double kLeastRatio = 0.6;
  RowPairs near;
  RowPairs far;
  if (2 * key.distinct <= sample.rows()) {
    Random random(0);
    for (size_t first = 0, end = 0; first < sample.rows(); first = end) {
      while (end < sample.rows() && key.distance(end, first) == 0) ++end;
      for (size_t row = first + 1; row < end; ++row) {
        const size_t other = first + random.below(end - first - 1);
        near.emplace_back(row, row - 1);
        far.emplace_back(row, other < row ? other : other + 1);
      }
    }
  } else if (std::ranges::count(schema.targets, key.name, &Variable::name) == 0) {
    const size_t lag = std::clamp<size_t>(sample.rows() / 40, 4, 20);
    for (size_t row = lag; row < sample.rows(); ++row) {
      near.emplace_back(row, row - 1);
      far.emplace_back(row, row - lag);
    }
  }
  std::vector<RankedColumn> inputs = ranked_inputs(schema, sample, kMostComparedColumns);
  std::erase_if(inputs, [](const RankedColumn& each) {
    return each.category || direction_of(each.values) != 0;
  });
  return near.empty() || distance_ratio(inputs, near, far) >= kLeastRatio;
}

}  // namespace

Dependence find_dependence(const Schema& schema, const Table& table, const Table& sample,
                           std::span<const std::string> counters) {
  if (table.rows() < kFewestOrderedRows) return {};
  const DateField* date = find_ordered_date(schema, sample);
  if (date == nullptr && is_sweep(schema, table))
    return {.reason = "the rows are the nodes of a grid"};
  if (const auto identifier = find_identifier(schema, table)) {
    return {Validation::groups, identifier,
            "rows with the same " + quote(*identifier) + " are alike"};
  }

  // A class that was recorded in one go cannot be learned from earlier rows.
  const auto in_time = [&](const std::string& column, const std::string& reason) {
    if (has_a_class_in_one_run(schema, sample))
      return Dependence{Validation::blocks, {}, reason + ", and a class has only one run"};
    return Dependence{Validation::later_rows, column, reason};
  };
  if (date != nullptr)
    return in_time(date->name, "the rows are in order of " + quote(date->column));

  Schema measured = schema;
  for (const std::string& counter : counters) measured = without_column(measured, counter);
  const auto in_file_order = [&](const std::string& counter) {
    return direction_of(numbers_in(sample, counter)) > 0;
  };
  if (measured.inputs.empty() ||
      (std::ranges::any_of(counters, in_file_order) && has_smooth_target(schema, sample)))
    return {.reason = "the rows sample a function of their own number"};
  if (!errors_are_alike(measured, sample)) return {};
  if (const auto key = find_sort_key(measured, sample);
      key && is_only_sorted(measured, sample, *key))
    return {.reason = "the file is only sorted"};
  for (const std::string& counter : counters) {
    if (in_file_order(counter) && helps_later_rows(schema, sample, counter))
      return in_time(counter, "the target follows " + quote(counter) + ", which counts the rows");
  }
  if (schema.task == Task::classify || comes_in_runs(measured, sample))
    return {Validation::blocks, {}, "the rows come in runs that are alike"};
  return {Validation::later_rows, {}, "neighbouring rows are alike, as in a series in time"};
}

}  // namespace growmlp
