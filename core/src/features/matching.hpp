// Finds a schema's columns, classes and levels in a table.
#pragma once

#include "features/conforming.hpp"
#include "features/labels.hpp"
#include "features/scaling.hpp"
#include "table/cells.hpp"

namespace growmlp {

/// Leaves out the rows where a target is missing, and says how many.
Table rows_with_targets(const Schema& schema, const Table& table, const WarningHandler& warn = {});

/// Throws InputError at an input that is no usable number, and warns of what training did not meet.
void inspect_inputs(const Schema& schema, const Table& table, const WarningHandler& warn);

/// A column's encoding, and where a table holds that column.
struct InputGroup : ColumnEncoding {
  size_t column = 0;
  /// For a category: finds a cell among `level_names`.
  std::optional<LabelIndex> levels{};
};

std::vector<InputGroup> group_inputs(const Schema& schema, const Table& table);

}  // namespace growmlp
