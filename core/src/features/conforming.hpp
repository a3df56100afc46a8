#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The table as the schema reads it: with its names, its marks of a missing value, and the fields
/// of its dates. Samples become windows. Throws InputError, naming them, if columns that prediction
/// needs are absent.
Table conformed(const Schema& schema, const Table& table, const WarningHandler& warn = {});

/// The columns that a user's table must have.
std::vector<std::string> needed_columns(const Schema& schema);

/// A mark that is a number matches by value.
Table with_missing_marks(const Table& table, std::span<const std::string> marks);

/// Each mark applies to its own column, if the table has that.
Table with_column_marks(const Table& table, std::span<const ColumnMark> marks);

/// The names, with the fields of each date replaced by the columns that they come from.
std::vector<std::string> source_columns(const Schema& schema, std::span<const std::string> names);

}  // namespace growmlp
