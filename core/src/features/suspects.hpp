// Numbers that are probably not what they seem.
#pragma once

#include "growmlp/dataset.hpp"
#include "table/column_statistics.hpp"

namespace growmlp {

/// Such as -9999: an end of the column's range that repeats, far from the rest.
void warn_of_sentinel(const Table& table, size_t column, const ColumnStatistics& statistics,
                      const WarningHandler& warn);
void warn_of_serial_dates(const Table& table, size_t column, const ColumnStatistics& statistics,
                          const WarningHandler& warn);
void warn_of_spreadsheet_errors(const Table& table, size_t column, const WarningHandler& warn);

/// Such as Id, row_number or CustomerNo.
bool is_identifier_name(std::string_view name);
/// Whether it holds each whole number of its range once, or under such a name at most once.
bool counts_rows(const Table& table, size_t column, const ColumnStatistics& statistics);

/// A spreadsheet's last row of totals would rule the fit. Throws InputError if there seems to be
/// one.
void refuse_totals(const Table& table, std::span<const size_t> columns);
/// The words of the last row that stand under numbers alone, as "Total" does.
std::vector<std::string> last_row_labels(const Table& table, std::span<const size_t> columns);

}  // namespace growmlp
