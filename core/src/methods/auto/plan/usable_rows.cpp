// Which of a table's rows the default fit uses. The others must not even shape the scaling.
#include <algorithm>

#include "features/date_fields.hpp"
#include "features/encoding.hpp"
#include "features/exposure.hpp"
#include "features/outliers.hpp"
#include "features/schema.hpp"
#include "methods/auto/plan/knowledge.hpp"
#include "methods/job.hpp"
#include "validation/time_order.hpp"

namespace growmlp {
namespace {

/// `rows` are in rising order.
Table without_rows(const Table& table, std::span<const size_t> rows) {
  if (rows.empty()) return table;
  Runs kept;
  size_t first = 0;
  const auto keep_until = [&](size_t end) {
    table.cells().stored_rows().for_each(
        first, end - first, [&](size_t row, size_t count) { kept.append(row, count); });
    first = end + 1;
  };
  std::ranges::for_each(rows, keep_until);
  keep_until(table.rows());
  return table.cells().with_rows(std::move(kept));
}

Table with_weight(const Table& table, const std::string& weights) {
  const size_t index = table.find(weights);
  std::vector<size_t> weightless;
  table.cells().for_each(index, [&](size_t row, Cell cell) {
    if (table.cells().column(index).number(cell) == 0) weightless.push_back(row);
  });
  if (!weightless.empty() && weightless.size() == table.rows())
    throw InputError(table.source() + ": there must be rows with weights above zero.");
  return without_rows(table, weightless);
}

/// A row with no exposure and no amount says nothing. `measure_exposure` refuses any other.
Table with_exposure(const Table& table, const Schema& schema, const std::string& exposure) {
  std::vector<double> sizes = numbers_in(table, exposure);
  for (const Variable& target : schema.targets) {
    std::ranges::transform(
        sizes, numbers_in(table, target.name), sizes.begin(),
        [](double size, double value) { return std::abs(value) > 0 ? NAN : size; });
  }
  std::vector<size_t> idle;
  for (size_t row = 0; row < sizes.size(); ++row) {
    if (sizes[row] == 0) idle.push_back(row);
  }
  return idle.size() + 2 > table.rows() ? table : without_rows(table, idle);
}

/// The task that the options leave, if they leave only one.
std::optional<Task> implied_task(const AutomaticMethod& method) {
  const bool bounded =
      method.bounds != Bounds{} || std::ranges::any_of(method.by_target, [](const auto& own) {
        return own.second.bounds != Bounds{};
      });
  if (bounded || method.exposure || method.loss.value_or(Loss::squared) != Loss::squared)
    return Task::regress;
  return method.threshold ? std::optional(Task::classify) : std::nullopt;
}

/// Empty if the table has no outlier to leave out or to limit.
std::optional<Table> without_outliers(const Schema& schema, const Table& table,
                                      const FitOptions& options) {
  const std::vector<size_t> lone =
      rows_with_lone_targets(schema, table, options.roles, options.on_warning);
  const Table kept = without_rows(table, lone);
  auto limited = with_outliers_limited(schema, kept, options.roles, options.on_warning);
  return limited || lone.empty() ? limited : kept;
}

}  // namespace

Prepared prepare_from(const AutomaticMethod& method, const Prepared& labelled,
                      const FitOptions& options) {
  const Schema& schema = labelled.schema;
  Table rows = schema.exposure ? with_exposure(labelled.table, schema, schema.exposure->name)
                               : labelled.table;
  if (schema.exposure) measure_exposure(rows, schema.exposure->name);
  rows = without_outliers(schema, rows, options).value_or(rows);
  return {labelled.schema,
          method.order ? in_time_order(rows, *method.order, options.roles.dates) : rows};
}

Prepared prepare(const AutomaticMethod& method, const Table& table, const FitOptions& options) {
  Roles roles = options.roles;
  const auto order = method.order == kOwnOrder ? std::nullopt : method.order;
  // Dates that order the rows still give their fields.
  const bool dated = order && holds_dates(table, table.find(*order));
  for (const auto& column :
       {method.weights, method.groups, method.exposure, dated ? std::nullopt : order}) {
    if (column && std::ranges::count(roles.ignored, *column) == 0) roles.ignored.push_back(*column);
  }
  if (!roles.task) roles.task = implied_task(method);
  const Table weighted = method.weights ? with_weight(table, *method.weights) : table;
  const SchemaPolicy policy{.derives_date_fields = !method.teacher,
                            .looks_up_levels = !method.teacher,
                            .gaps = Gaps::kept};
  Schema schema = infer_schema(weighted, roles, policy, options.on_warning);
  const Table labelled = rows_with_targets(schema, conformed(schema, weighted), {}, Gaps::kept);
  Schema checked = schema;
  checked.loss = method.loss.value_or(Loss::squared);
  const std::optional<Table> usable = without_outliers(checked, labelled, options);
  if (usable) {
    roles.task = schema.task;
    roles.targets = schema.target_columns();
    schema = infer_schema(*usable, roles, policy, {});
    // Those marks and durations are no longer in the cells to be found.
    schema.units = checked.units;
    schema.column_marks.insert(schema.column_marks.begin(), checked.column_marks.begin(),
                               checked.column_marks.end());
  }
  Table rows =
      usable ? rows_with_targets(schema, conformed(schema, *usable), {}, Gaps::kept) : labelled;
  if (method.exposure) rows = with_exposure(rows, schema, *method.exposure);
  return {automatic::with_knowledge(std::move(schema), method, rows, options.on_warning),
          order ? in_time_order(rows, *order, roles.dates) : rows};
}

}  // namespace growmlp
