#pragma once

#include "features/conforming.hpp"
#include "features/units.hpp"
#include "growmlp/fit.hpp"
#include "table/cells.hpp"

namespace growmlp {

/// The texts between the commas of each list.
std::vector<std::string> split_lists(std::span<const std::string> lists);

/// Turns the lists of columns, as they were typed, into names. A column's whole name wins over the
/// commas in it.
void resolve_column_lists(FitOptions& options, const Table& table);

/// False if the options, whose lists may still be as typed, ignore the column or take it as labels.
bool may_need_numbers(const FitOptions& options, const std::string& column);
/// Whether the model reads the column as numbers.
bool needs_numbers(const Schema& schema, const std::string& column);

}  // namespace growmlp
