#include "features/schema.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "features/date_fields.hpp"
#include "features/inputs.hpp"
#include "features/matching.hpp"
#include "features/outliers.hpp"
#include "features/suspects.hpp"
#include "features/task.hpp"
#include "features/units.hpp"
#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

std::vector<std::string> find_classes(const Table& table, size_t column,
                                      const ColumnStatistics& statistics, bool as_typed,
                                      bool listed, const WarningHandler& warn) {
  Tallies labels =
      tally_texts(table, column, kMostClasses, [&](Text::Kind kind, const std::string& text) {
        if (as_typed) return !text.empty();
        return kind != Text::Kind::missing && (kind != Text::Kind::dash || statistics.words > 0);
      });
  const auto refuse = [&](std::string_view cause) {
    throw InputError(
        fmt::format("{}, column {}: {}.", table.source(), quote(table.name(column)), cause));
  };
  if (labels.size() > kMostClasses)
    refuse(fmt::format("there are over {} classes. Is this the right target", kMostClasses));
  // If the caller lists the classes, different spellings are not joined.
  if (!listed) labels = joined_spellings(labels);
  if (labels.empty()) refuse("no row has a target");
  if (labels.size() == 1) {
    refuse(
        fmt::format("every row has the class {}. At least two are needed", quote(labels[0].first)));
  }
  std::vector<std::string> classes;
  constexpr size_t kMostWarnings = 5;
  size_t warnings = 0;
  for (const auto& [label, tally] : labels) {
    classes.push_back(label);
    if (tally.rows > 1 || !warn || ++warnings > kMostWarnings) continue;
    warn(fmt::format("{}: no other row has the class {}. Is it mistyped?",
                     table.place(column, tally.first_row), quote(label)));
  }
  warn_of_lookalikes(table, column, labels, warn);
  return classes;
}

void put_in_order(std::vector<std::string>& classes, std::span<const std::string> order) {
  std::map<std::string, size_t> ranks;
  for (const std::string& label : order) ranks.emplace(label, ranks.size());
  std::ranges::stable_sort(classes, {}, [&](const std::string& label) {
    return ranks.contains(label) ? ranks.at(label) : SIZE_MAX;
  });
}

void scale_targets(Schema& schema, const Table& table, std::span<const size_t> columns) {
  const std::vector<ColumnStatistics> all_statistics = column_statistics(table, columns);
  const std::vector<Moments> moments = measure_columns(table, columns, all_statistics);
  for (size_t c = 0; c < columns.size(); ++c) {
    if (all_statistics[c].numbers < 2) {
      throw InputError(fmt::format("{}: the target {} needs values in at least 2 rows.",
                                   table.source(), quote(table.name(columns[c]))));
    }
    schema.targets[c] = {table.name(columns[c]), moments[c].mean, moments[c].deviation};
  }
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
  for (size_t column = 0; column < table.cells().given_columns(); ++column) {
    if (!taken[column]) columns.inputs.push_back(column);
  }
  if (columns.targets.empty()) {
    // Dates order the rows, and are never what is to be predicted.
    auto last = columns.inputs.end();
    while (last - columns.inputs.begin() > 1 && !is_category(table, last[-1], roles) &&
           holds_dates(table, last[-1]) && !holds_timings(table, last[-1]))
      --last;
    const auto first = last - std::min(static_cast<std::ptrdiff_t>(table.cells().default_targets()),
                                       last - columns.inputs.begin());
    columns.targets.assign(first, last);
    columns.inputs.erase(first, last);
  }
  if (columns.inputs.empty()) {
    throw InputError(fmt::format("{}: a fit needs a target and at least one other column{}.",
                                 table.source(),
                                 table.columns() == 1 ? ". If it has more, give --separator" : ""));
  }
  return columns;
}

void require_rows(const Table& table) {
  if (table.rows() >= 2) return;
  throw InputError(fmt::format("{}: at least 2 rows with a target are needed, not {}.",
                               table.source(), table.rows()));
}

std::vector<ColumnUnit> find_durations(const Table& table, std::span<const size_t> inputs,
                                       std::span<const size_t> targets, const Roles& roles) {
  std::vector<ColumnUnit> units;
  const auto consider = [&](size_t column, bool is_target) {
    if (!table.cells().column(column).texts || is_category(table, column, roles)) return;
    const bool must_be_numbers = roles.task == Task::regress || targets.size() > 1;
    if (holds_durations(table, column) ||
        (is_target && holds_times(table, column, must_be_numbers)))
      units.push_back({table.name(column), kDurationUnit});
  };
  for (const size_t column : inputs) consider(column, false);
  for (const size_t column : targets) {
    if (roles.task != Task::classify) consider(column, true);
  }
  return units;
}

/// Replaces the columns of dates among the inputs by their fields, which the returned table has.
Table derive_dates(const Table& table, std::vector<size_t>& inputs, const Roles& roles,
                   bool derives, Schema& schema, const WarningHandler& warn) {
  std::vector<size_t> dates;
  std::erase_if(inputs, [&](size_t column) {
    if (is_category(table, column, roles) || !holds_dates(table, column)) return false;
    if (derives) {
      dates.push_back(column);
    } else if (warn) {
      warn(fmt::format(
          "{}: column {} is left out, since a teacher cannot be asked about synthetic dates.",
          table.source(), quote(table.name(column))));
    }
    return true;
  });
  schema.date_fields = find_date_fields(table, dates, roles.dates, warn);
  Table derived = with_date_fields(table, schema.date_fields);
  for (const DateField& field : schema.date_fields) inputs.push_back(derived.find(field.name));
  return derived;
}

}  // namespace

size_t Schema::outputs() const {
  if (task == Task::regress) return targets.size();
  return classes.size() == 2 ? 1 : classes.size();
}

size_t Schema::curve_parameters() const {
  size_t count = 0;
  const Variable* last = nullptr;
  for (const Variable& input : inputs) {
    if (!input.curve) continue;
    const bool shares_knots = last != nullptr && last->name == input.name && last->curve &&
                              last->curve->knots == input.curve->knots;
    count += input.curve->knots.size() * (shares_knots ? 1 : 2);
    last = &input;
  }
  return count;
}

size_t Schema::level_parameters() const {
  size_t count = 0;
  for (const Variable& input : inputs) count += input.table ? input.table->own_levels() : 0;
  return count;
}

size_t parameters_of(const Schema& schema, const Architecture& shape) {
  return shape.parameter_count() + schema.curve_parameters() +
         (shape.output().reads() > 0 ? schema.level_parameters() : 0);
}

std::vector<std::string> Schema::input_columns() const {
  std::vector<std::string> names;
  for (const Variable& input : inputs) {
    if (names.empty() || names.back() != input.name) names.push_back(input.name);
  }
  return names;
}

std::vector<std::string> Schema::target_columns() const {
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &Variable::name);
  return names;
}

Schema infer_schema(const Table& table, const Roles& roles, const WarningHandler& warn) {
  return infer_schema(table, roles, {}, warn);
}

Schema infer_schema(const Table& given, const Roles& roles, const SchemaPolicy& policy,
                    const WarningHandler& warn) {
  const Assignment assigned = assign_columns(given, roles);
  const std::vector<size_t>& inputs = assigned.inputs;
  const std::vector<size_t>& targets = assigned.targets;
  require_rows(given);
  for (const std::string& name : roles.kept) given.find(name);
  Schema schema;
  schema.columns = given.cells().names();
  schema.columns.resize(given.cells().given_columns());
  schema.missing_marks = roles.missing;
  std::vector<size_t> used = inputs;
  used.insert(used.end(), targets.begin(), targets.end());
  if (roles.keep_last_row)
    std::ranges::move(last_row_labels(given, inputs), std::back_inserter(schema.missing_marks));
  const Table blanked = with_missing_marks(given, schema.missing_marks);
  schema.units = find_durations(blanked, inputs, targets, roles);
  const Table marked = with_durations(blanked, schema.units);
  schema.column_marks = find_marks(marked, inputs, targets, roles, warn);
  const Table table = with_column_marks(marked, schema.column_marks);
  for (const size_t column : targets) schema.targets.push_back({table.name(column)});
  const ColumnStatistics statistics = column_statistics(table, std::span(targets).first(1))[0];
  const bool as_typed = is_category(table, targets[0], roles);
  const Column::Declared declared = table.cells().column(targets[0]).declared;
  const bool is_text = declared == Column::Declared::text;
  const bool is_quantity =
      declared == Column::Declared::numbers ||
      std::ranges::count(schema.units, table.name(targets[0]), &ColumnUnit::column) > 0;
  const bool undecided = !roles.task && !as_typed && !is_text && targets.size() == 1;
  if (undecided) refuse_stray_words(table, targets[0], statistics);
  const auto make_classes = [&] {
    if (targets.size() > 1) throw InputError("Classes take one target column, not several.");
    schema.task = Task::classify;
    schema.classes =
        find_classes(table, targets[0], statistics, as_typed, !roles.class_order.empty(), warn);
    put_in_order(schema.classes, roles.class_order);
  };
  if (roles.task ? roles.task == Task::classify
                 : as_typed || is_text || (undecided && !is_quantity && statistics.words > 0))
    make_classes();
  const Table labelled = rows_with_targets(schema, table, warn, policy.gaps);
  require_rows(labelled);
  if (!roles.keep_last_row) refuse_totals(labelled, used);
  std::vector<size_t> encoded = inputs;
  const Table derived =
      derive_dates(labelled, encoded, roles, policy.derives_date_fields, schema, warn);
  schema.inputs = infer_inputs(derived, encoded, roles, policy.looks_up_levels, warn);
  if (schema.inputs.empty())
    throw InputError(table.source() + ": no input column is left to learn from.");
  if (undecided && !is_quantity && schema.classes.empty() &&
      task_by_evidence(schema, derived, warn) == Task::classify)
    make_classes();
  if (schema.task == Task::regress) scale_targets(schema, labelled, targets);
  add_units(schema, labelled);
  warn_of_copies(schema, labelled, inputs, warn);
  return schema;
}

}  // namespace growmlp
