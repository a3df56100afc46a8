#pragma once

#include "validation/split.hpp"

namespace growmlp {

/// The value of --order that means the table's own order.
inline constexpr std::string_view kOwnOrder = "rows";

/// Sorted by a column of numbers or of dates. Ties keep their order.
Table in_time_order(const Table& table, const std::string& order, std::optional<DateOrder> dates);

/// For Validation::later_rows. A row with no time stays after the one above it.
Table earliest_first(const Table& table, const Dependence& dependence);

/// For rows in order. Each fold holds out a later stretch, and trains on what came before it. The
/// first fold holds out the latest.
Split forward_validation(const Part& rows);

/// How much that fold's rows count, with a mean of 1. The later a period, the more it is like the
/// rows to come, and the more rows its fold has seen.
double period_weight(size_t fold);

}  // namespace growmlp
