// Columns that only say where a row stands: row numbers, cycles, and the time that has elapsed.
#pragma once

#include "validation/probe.hpp"

namespace growmlp {

/// 1 if the numbers never fall, -1 if they never rise, and else 0, as for a constant. So large a
/// share of the steps may go the other way. NaNs are passed over.
int direction_of(std::span<const double> numbers, double exceptions = 0);

/// The input columns that number the rows. `sample` is `stretches_of` a table of so many rows.
std::vector<std::string> find_counters(const Schema& schema, const Table& sample, size_t rows);

/// Whether the rows were numbered after a sort by the target, so that the counter gives it away.
bool mirrors_target(const Schema& schema, const Table& sample, const std::string& counter);
/// Whether what the other inputs leave unexplained varies with the counter in any way.
bool varies_with(const Schema& schema, const Table& sample, const std::string& counter);
/// Whether a straight line in the column makes later rows easier to predict from earlier ones.
bool helps_later_rows(const Schema& schema, const Table& sample, const std::string& column);

/// The schema without a column's inputs. A table that has no names may still hold the column.
Schema without_column(Schema schema, const std::string& column);

}  // namespace growmlp
