#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "data/text.hpp"
#include "growmlp/dataset.hpp"
#include "growmlp/error.hpp"

namespace growmlp {
namespace {

constexpr size_t kMostClasses = 1000;
/// Up to this many whole values are taken for classes, and up to three times as many might be.
constexpr size_t kFewValues = 10;

Variable measure_column(const Table& table, size_t column) {
  std::vector<double> values(table.rows());
  for (size_t row = 0; row < values.size(); ++row) values[row] = table.number(column, row);
  const auto [least, most] = std::ranges::minmax(values);
  if (least == most) return {table.name(column), least, 0};
  const double range = most - least;
  if (!std::isnormal(range)) {
    throw InputError(fmt::format("{}, column {}: its range is beyond float64. Rescale it.",
                                 table.source(), quote(table.name(column))));
  }
  // In units of the range, so that no square overflows and no offset cancels.
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += (value - least) / range;
  mean /= count;
  double scatter = 0;
  for (const double value : values) scatter += std::pow((value - least) / range - mean, 2);
  return {table.name(column), least + mean * range, std::sqrt(scatter / count) * range};
}

Task infer_task(const Table& table, size_t column, const WarningHandler& warn) {
  std::set<double> values;
  size_t numbers = 0;
  std::optional<size_t> first_word;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (const auto value = table.try_number(column, row)) {
      ++numbers;
      if (values.size() <= 3 * kFewValues) values.insert(*value);
    } else if (!first_word) {
      first_word = row;
    }
  }
  if (first_word && 2 * numbers <= table.rows()) return Task::classify;
  if (first_word) {
    throw InputError(fmt::format(
        "{}: {} is not a finite number, but most targets are. Correct it, or use --task classify "
        "if they are all labels.",
        table.place(column, *first_word), quote(table.text(column, *first_word))));
  }
  const bool whole = std::ranges::all_of(values, [](double v) { return v == std::round(v); });
  const bool repeated = values.size() < table.rows();
  if (!whole || !repeated || values.size() > 3 * kFewValues) return Task::regress;
  const bool classes = values.size() <= kFewValues;
  if (warn) {
    warn(fmt::format("The target {} has {} whole values, taken for {}. Use --task {} otherwise.",
                     quote(table.name(column)), values.size(), classes ? "classes" : "quantities",
                     classes ? "regress" : "classify"));
  }
  return classes ? Task::classify : Task::regress;
}

/// The labels as typed: numbers by value, then words.
std::vector<std::string> find_classes(const Table& table, size_t column,
                                      const WarningHandler& warn) {
  // For each label, its row if it has only one.
  std::map<std::string, std::optional<size_t>> seen;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string label = table.text(column, row);
    if (!seen.emplace(label, row).second) {
      seen[label].reset();
      continue;
    }
    const auto refuse = [&](std::string_view cause) {
      throw InputError(fmt::format("{}: {}.", table.place(column, row), cause));
    };
    if (label.empty()) refuse("the label is empty. Fill it in or remove the row");
    if (!is_utf8(label)) refuse("the label is not UTF-8 text. Save the table as UTF-8");
    if (seen.size() > kMostClasses) {
      refuse(fmt::format("there are over {} classes. Is this the right target", kMostClasses));
    }
  }
  std::vector<std::string> classes;
  constexpr size_t kMostWarnings = 5;
  size_t warnings = 0;
  for (const auto& [label, only_row] : seen) {
    classes.push_back(label);
    if (!only_row || !warn || ++warnings > kMostWarnings) continue;
    warn(fmt::format("{}: no other row has the class {}. Is it mistyped?",
                     table.place(column, *only_row), quote(label)));
  }
  if (classes.size() < 2) {
    throw InputError(fmt::format("{}: every row has the class {}. At least two are needed.",
                                 table.place(column, 0), quote(classes[0])));
  }
  const auto value = [](const std::string& label) {
    return parse_number(label).value_or(INFINITY);
  };
  std::ranges::stable_sort(classes, {}, value);
  for (size_t i = 1; i < classes.size() && warn; ++i) {
    if (!parse_number(classes[i]) || value(classes[i]) != value(classes[i - 1])) continue;
    warn(fmt::format("The labels {} and {} are written differently, so they are two classes.",
                     quote(classes[i - 1]), quote(classes[i])));
  }
  return classes;
}

struct Assignment {
  std::vector<size_t> inputs;
  std::vector<size_t> targets;
};

Assignment assign_columns(const Table& table, const Roles& roles) {
  std::vector<bool> taken(table.columns());
  const auto take = [&](const std::string& name) {
    const size_t column = table.find(name);
    if (taken[column]) {
      throw InputError(
          fmt::format("Column {} is given twice as a target or to ignore.", quote(name)));
    }
    taken[column] = true;
    return column;
  };
  Assignment columns;
  for (const std::string& name : roles.ignored) take(name);
  for (const std::string& name : roles.targets) columns.targets.push_back(take(name));
  for (size_t column = 0; column < table.columns(); ++column) {
    if (taken[column]) continue;
    if (table.name(column).empty()) {
      throw InputError(
          fmt::format("{}, column {}: it has no name. Name it, or leave it out with --ignore \"\".",
                      table.source(), column + 1));
    }
    columns.inputs.push_back(table.find(table.name(column)));  // Refuses a repeated name.
  }
  if (columns.targets.empty() && !columns.inputs.empty()) {
    columns.targets.push_back(columns.inputs.back());
    columns.inputs.pop_back();
  }
  if (columns.inputs.empty()) {
    throw InputError(
        fmt::format("{}: a fit needs a target and at least one other column, and "
                    "columns are separated by commas.",
                    table.source()));
  }
  return columns;
}

}  // namespace

size_t Schema::outputs() const {
  if (task == Task::regress) return targets.size();
  return classes.size() == 2 ? 1 : classes.size();
}

Schema infer_schema(const Table& table, const Roles& roles, const WarningHandler& warn) {
  const auto [inputs, targets] = assign_columns(table, roles);
  if (table.rows() < 2) {
    throw InputError(fmt::format("{}: at least 2 rows are needed under the header, not {}.",
                                 table.source(), table.rows()));
  }
  Schema schema;
  for (const size_t column : inputs) schema.inputs.push_back(measure_column(table, column));
  schema.task = roles.task            ? *roles.task
                : targets.size() == 1 ? infer_task(table, targets[0], warn)
                                      : Task::regress;
  if (schema.task == Task::regress) {
    for (const size_t column : targets) schema.targets.push_back(measure_column(table, column));
    return schema;
  }
  if (targets.size() > 1) throw InputError("Classes take one target column, not several.");
  schema.targets.push_back({table.name(targets[0])});
  schema.classes = find_classes(table, targets[0], warn);
  return schema;
}

}  // namespace growmlp
