// The units of a table's numbers, and durations such as 43:37.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The unit of a column of durations, whose numbers are seconds.
inline constexpr const char* kDurationUnit = "h:mm:ss";

/// Whether its cells are m:ss or h:mm:ss, and cannot all be times of day.
bool holds_durations(const Table& table, size_t column);
/// Whether they have that form at all. Unless `however_few`, a few different ones are levels.
bool holds_times(const Table& table, size_t column, bool however_few);
/// Whether they could be durations to predict: there are many, and they are no logger's clock.
bool holds_timings(const Table& table, size_t column);

/// Adds the unit of each column that the schema reads as numbers, if it has one.
void add_units(Schema& schema, const Table& table);
/// With durations as seconds.
Table with_durations(const Table& table, std::span<const ColumnUnit> units);
/// Throws InputError for a column whose numbers are in another unit than in training.
void require_known_units(const Schema& schema, const Table& table);

}  // namespace growmlp
