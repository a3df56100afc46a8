#pragma once

#include "validation/split.hpp"

namespace growmlp {

/// The value of --order that means the table's own order.
inline constexpr std::string_view kOwnOrder = "rows";

/// Sorted by a column of numbers or of dates. Ties keep their order.
Table in_time_order(const Table& table, const std::string& order, std::optional<DateOrder> dates);

/// For rows in order. Each fold holds out a later stretch, and trains on what came before it. The
/// first fold holds out the latest.
Split forward_validation(const Part& rows);

}  // namespace growmlp
