// What a table's columns hold, found in passes over its rows.
#pragma once

#include <functional>

#include "table/cells.hpp"

namespace growmlp {

struct ColumnStatistics {
  size_t numbers = 0;
  size_t words = 0;
  size_t missing = 0;
  size_t first_word = 0;
  size_t first_missing = 0;
  double least = INFINITY;
  double most = -std::numeric_limits<double>::infinity();
};

std::vector<ColumnStatistics> column_statistics(const Table& table,
                                                std::span<const size_t> columns);

struct Moments {
  double mean = 0;
  /// Zero if the numbers differ by no more than rounding.
  double deviation = 0;
};

/// Of columns of numbers, less the missing ones. Throws InputError at a word or an infinity.
std::vector<Moments> measure_columns(const Table& table, std::span<const size_t> columns,
                                     std::span<const ColumnStatistics> all_statistics);

struct Tally {
  size_t rows = 0;
  size_t first_row = 0;
};

/// By text, in the order of numbers and then words.
using Tallies = std::vector<std::pair<std::string, Tally>>;

/// Counts the texts of the cells whose kind is `wanted`, and stops once there are over `most`.
Tallies tally_texts(const Table& table, size_t column, size_t most,
                    const std::function<bool(Text::Kind, const std::string&)>& wanted);

}  // namespace growmlp
