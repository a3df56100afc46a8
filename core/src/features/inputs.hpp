#pragma once

#include "growmlp/dataset.hpp"
#include "table/column_statistics.hpp"

namespace growmlp {

/// The variables that these columns give, in order. A column of no use gives none, and a warning.
std::vector<Variable> infer_inputs(const Table& table, std::span<const size_t> columns,
                                   const Roles& roles, bool looks_up_levels,
                                   const WarningHandler& warn);

bool is_among(const Table& table, size_t column, std::span<const std::string> names);

/// Whether the user or the file has asked for the column's cells to be taken as typed.
bool is_category(const Table& table, size_t column, const Roles& roles);

/// Throws InputError if the column has words, and yet is mostly numbers or has many different ones.
void refuse_stray_words(const Table& table, size_t column, const ColumnStatistics& statistics);

}  // namespace growmlp
