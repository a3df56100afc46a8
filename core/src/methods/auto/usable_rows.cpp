// Which of a table's rows the default fit uses. The others must not even shape the scaling.
#include <algorithm>

#include "features/matching.hpp"
#include "features/wild_values.hpp"
#include "methods/auto/knowledge.hpp"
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

}  // namespace

Prepared prepare(const AutomaticMethod& method, const Table& table, const FitOptions& options) {
  Roles roles = options.roles;
  const auto order = method.order == kOwnOrder ? std::nullopt : method.order;
  for (const auto& column : {method.weights, method.groups, order}) {
    if (column && std::ranges::count(roles.ignored, *column) == 0) roles.ignored.push_back(*column);
  }
  if (!roles.task && (method.loss == Loss::relative || method.bounds != Bounds{}))
    roles.task = Task::regress;
  const Table weighted = method.weights ? with_weight(table, *method.weights) : table;
  Schema schema = infer_schema(weighted, roles, options.on_warning);
  const Table labelled = rows_with_targets(schema, with_schema_names(schema, weighted));
  // Among targets that span decades, a huge one is not wild.
  Schema checked = schema;
  if (method.loss == Loss::relative) checked.targets.clear();
  const Table usable =
      without_rows(labelled, rows_with_wild_values(checked, labelled, options.on_warning));
  roles.task = schema.task;
  roles.targets = schema.target_columns();
  if (usable.rows() < labelled.rows()) schema = infer_schema(usable, roles);
  return {automatic::with_knowledge(std::move(schema), method, usable, options.on_warning),
          order ? in_time_order(usable, *order) : usable};
}

}  // namespace growmlp
