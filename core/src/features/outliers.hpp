// Numbers that lie far from the rest of their column. docs/input.md has the rules.
#pragma once

#include "growmlp/dataset.hpp"

namespace growmlp {

/// The numbers that stand for a missing value, such as -9999, each in its own column. Warns of
/// each. Columns that `roles` keeps or takes as categories have none.
std::vector<ColumnMark> find_marks(const Table& table, std::span<const size_t> inputs,
                                   std::span<const size_t> targets, const Roles& roles,
                                   const WarningHandler& warn);

/// The same for new rows of a trained model, in the columns that it reads as numbers.
std::vector<ColumnMark> find_new_marks(const Schema& schema, const Table& table, Roles roles,
                                       const WarningHandler& warn);

/// The rows, in rising order, whose target is many times further out than any other, with nothing
/// in the inputs to explain it. Warns of each column that has any.
std::vector<size_t> rows_with_lone_targets(const Schema& schema, const Table& table,
                                           const Roles& roles, const WarningHandler& warn);

/// The table with each input's outliers limited to the range of its other values, unless the target
/// stands out in the same rows. Empty if nothing changes. Warns of the columns that do.
std::optional<Table> with_outliers_limited(const Schema& schema, const Table& table,
                                           const Roles& roles, const WarningHandler& warn);

}  // namespace growmlp
