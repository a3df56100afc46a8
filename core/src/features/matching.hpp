// Finds a schema's columns, classes and levels in a table.
#pragma once

#include "features/scaling.hpp"
#include "table/cells.hpp"

namespace growmlp {

/// Finds a column's cells among some labels: as typed, or else by value if only one has it.
class LabelIndex {
 public:
  static constexpr size_t kUnknown = SIZE_MAX;
  static constexpr size_t kMissing = SIZE_MAX - 1;

  LabelIndex(std::span<const std::string> labels, const Column& column);
  size_t operator()(Cell cell) const;

 private:
  std::vector<size_t> by_text_;
  std::map<double, size_t> by_plain_value_;
};

/// The table with the schema's names, if it has none of its own. Throws InputError, naming them, if
/// columns that prediction needs are absent.
Table with_schema_names(const Schema& schema, const Table& table);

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
