#pragma once

#include "features/encoding.hpp"
#include "growmlp/random.hpp"

namespace growmlp {

/// Some of a table's rows, in order.
struct Sample {
  Table table;
  /// For classes, how many of the table's rows each row of a class stands for.
  std::vector<double> class_factors{};
};

/// About `size` rows, or all if there are no more. Each row is taken by a draw of its own, so the
/// table's order does not matter, and a larger sample holds a smaller. Rare classes get more than
/// their share.
Sample draw_sample(const Schema& schema, const Table& table, size_t size, const Random& random);

/// The most rows of this schema that a sample should have, for the copies that are made of it.
size_t sample_capacity(const Schema& schema, size_t memory_budget);

/// Calls visit(row, class) for each row. A class is an index, or one of LabelIndex's marks.
template <class Visit>
void for_each_class(const Schema& schema, const Table& table, const Visit& visit) {
  const size_t column = table.find(schema.targets[0].name);
  const LabelIndex index(schema.classes, table.cells().column(column));
  table.cells().for_each(column, [&](size_t row, Cell cell) { visit(row, index(cell)); });
}

}  // namespace growmlp
