// Synthetic rows. A model keeps none of its training rows, but it knows something of each column.
#pragma once

#include "export/program.hpp"
#include "growmlp/random.hpp"

namespace growmlp::exporting {

/// The training range of a number, or a generous one if the model has none.
std::pair<double, double> range_of(const Variable& variable);
/// The cell that scales to this, before any curve.
double unscaled(const Variable& variable, double scaled);
/// The scaled value of the column's k-th indicator. A negative cell is a new level.
double indicator_value(const ColumnEncoding& column, size_t k, double cell);

/// The k-th number that the column looks up for such a cell.
double looked_up_value(const ColumnEncoding& column, size_t k, double cell);

/// The cells that NAME_outside lets pass.
Bounds ordinary_cells(const EncodeStep& column);

/// Every level, and every value in the training range, is as likely as any other. That range may be
/// widened on each side, by so many times itself.
std::vector<Row> even_rows(const Program& program, size_t count, Random random, double beyond = 0);
/// Each column by itself is distributed about as in training, with its missing values.
std::vector<Row> typical_rows(const Program& program, size_t count, Random random);

Table table_of(const Program& program, std::span<const Row> rows);

/// The rows that a header's self-test stores. One has missing values.
std::vector<Row> self_test_rows(const Program& program);

}  // namespace growmlp::exporting
