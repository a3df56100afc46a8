// Finds a schema's columns, classes and levels in a table.
#pragma once

#include "features/conforming.hpp"
#include "features/labels.hpp"
#include "features/scaling.hpp"
#include "table/cells.hpp"

namespace growmlp {

/// What becomes of a row that has only some of several targets.
enum class Gaps : std::uint8_t { left_out, kept };

/// Leaves out the rows where a target is missing, or with Gaps::kept where all are, and says how
/// many.
Table rows_with_targets(const Schema& schema, const Table& table, const WarningHandler& warn = {},
                        Gaps gaps = Gaps::left_out);

/// Throws InputError at an input that is no usable number, and warns of what training did not meet.
void inspect_inputs(const Schema& schema, const Table& table, const WarningHandler& warn);

/// A column's encoding, and where a table holds that column.
struct InputGroup : ColumnEncoding {
  size_t column = 0;
  /// For a category: finds a cell among its known levels.
  std::optional<LabelIndex> index{};
  /// In place of that, the columns that hold what it looks up, if the table has them.
  std::vector<size_t> held_out_columns{};

  /// The level that a cell looks up, or one past them all.
  size_t level_of(Cell cell) const {
    const size_t level = (*index)(cell);
    return level == LabelIndex::kMissing ? missing_level : level;
  }
};

/// A fit must not judge a level's numbers by the rows that they were learned from. So its tables
/// have a derived column of this name, which no user can give, with each row's number as learned
/// without that row.
std::string held_out_name(const Variable& looked_up);

std::vector<InputGroup> group_inputs(const Schema& schema, const Table& table);

}  // namespace growmlp
