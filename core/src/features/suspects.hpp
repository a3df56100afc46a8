// Numbers that are probably not what they seem.
#pragma once

#include "growmlp/dataset.hpp"
#include "table/column_statistics.hpp"

namespace growmlp {

void warn_of_serial_dates(const Table& table, size_t column, const ColumnStatistics& statistics,
                          const WarningHandler& warn);
void warn_of_spreadsheet_errors(const Table& table, size_t column, const WarningHandler& warn);

/// Names each input that is a straight line of a numeric target, or a recoding of the classes.
void warn_of_copies(const Schema& schema, const Table& table, std::span<const size_t> inputs,
                    const WarningHandler& warn);

/// A spreadsheet's last row of totals would rule the fit. Throws InputError if there seems to be
/// one.
void refuse_totals(const Table& table, std::span<const size_t> columns);
/// The words of the last row that stand under numbers alone, as "Total" does.
std::vector<std::string> last_row_labels(const Table& table, std::span<const size_t> columns);

}  // namespace growmlp
