#pragma once

#include "growmlp/dataset.hpp"

namespace growmlp {

/// Whether most of the column's cells are dates or times.
bool holds_dates(const Table& table, size_t column);

/// The fields of such columns that their rows cover well enough to learn from, and then the gaps
/// between the columns.
std::vector<DateField> find_date_fields(const Table& table, std::span<const size_t> columns,
                                        std::optional<DateOrder> given, const WarningHandler& warn);

/// Adds each field whose column the table has.
Table with_date_fields(const Table& table, std::span<const DateField> fields);

/// Each row's moment, in days. NaN where it has none.
std::vector<double> days_in(const Table& table, size_t column, std::optional<DateOrder> given);

}  // namespace growmlp
