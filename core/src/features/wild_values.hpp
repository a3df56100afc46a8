#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The rows that hold a wild number, such as a slipped decimal point or an instrument's mark for
/// "over range": one of very few that are many times further out than all the others of its column.
/// A long tail has no such gap. Warns of each column that has any. The rows are in rising order.
std::vector<size_t> rows_with_wild_values(const Schema& schema, const Table& table,
                                          const WarningHandler& warn);

}  // namespace growmlp
