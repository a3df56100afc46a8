#include <fmt/format.h>

#include <Eigen/QR>
#include <limits>

#include "features/encoding.hpp"
#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

// Extended precision, so that the only error worth counting is the rounding of the data itself.
using Real = long double;
using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
using Eigen::Index;

/// A direction this much shorter than its columns is lost: rounding the data to float64 could move
/// its share of the criterion by about 1e-16 / kShortest.
constexpr Real kShortest = 1e-8L;

/// Centres a column of numbers and scales it to length 1, or to less if it has so large an offset
/// that its rounding noise could pass for a direction. A constant becomes zero.
void normalise(Eigen::Ref<Matrix> column, bool allow_for_rounding) {
  const Real noise = 16 * std::numeric_limits<double>::epsilon() * column.norm();
  column.array() -= Real{column(0, 0)};
  column.array() -= column.mean();
  const Real length = column.norm();
  if (length > 0) column /= allow_for_rounding ? std::max(length, noise / kShortest) : length;
}

Matrix read_targets(const Table& table, const std::vector<Variable>& variables) {
  Matrix columns(table.rows(), variables.size());
  for (Index c = 0; c < columns.cols(); ++c) {
    const size_t column = table.find(variables[c].name);
    for (Index row = 0; row < columns.rows(); ++row) columns(row, c) = table.number(column, row);
    normalise(columns.col(c), false);
  }
  return columns;
}

/// As a fit codes them, but with numbers as they are, since scaling would round them.
Matrix read_inputs(const Schema& schema, const Table& table) {
  const MemoryRows rows = encode(schema, table);
  Matrix columns(rows.rows(), rows.inputs());
  std::vector<double> numbers(rows.rows());
  for (Index c = 0; c < columns.cols(); ++c) {
    const Variable& input = schema.inputs[c];
    if (input.kind == Variable::Kind::number) {
      table.cells().read_numbers(table.find(input.name), 0, numbers);
    } else {
      for (size_t row = 0; row < rows.rows(); ++row) numbers[row] = rows.inputs_of(row)[c];
    }
    for (Index row = 0; row < columns.rows(); ++row)
      columns(row, c) = std::isnan(numbers[row]) ? input.offset : numbers[row];
    normalise(columns.col(c), true);
  }
  return columns;
}

/// Coded targets over the root of the row count, so that the criterion is their projection's
/// square.
Matrix coded_classes(const Schema& schema, const Table& table) {
  const MemoryRows rows = encode(schema, table);
  const Fold fold = centred_fold(rows, Task::classify);
  Matrix Y(rows.rows(), rows.targets());
  for (Index row = 0; row < Y.rows(); ++row) {
    for (Index c = 0; c < Y.cols(); ++c) {
      Y(row, c) = (rows.targets_of(row)[c] - fold.offsets[c]) * fold.scales[c];
    }
  }
  return Y / std::sqrt(static_cast<Real>(Y.rows()));
}

}  // namespace

Criterion table_criterion(const Table& table, const Roles& roles, const WarningHandler& warn) {
  const Schema schema = infer_schema(table, roles, warn);
  const Table kept = rows_with_targets(schema, conformed(schema, table));
  require_memory(2.5 * sizeof(Real) * static_cast<double>(table.rows()) *
                     static_cast<double>(schema.inputs.size() + schema.outputs()),
                 "The exact criterion", "Take a sample of the rows");
  for (const Variable& target : schema.targets) {
    if (target.spread != 0) continue;
    throw InputError(fmt::format("{}, column {}: the target is constant, so it has no R^2.",
                                 table.source(), quote(target.name)));
  }
  const Eigen::ColPivHouseholderQR<Matrix> qr(read_inputs(schema, kept));
  Index rank = 0;
  while (rank < qr.nonzeroPivots() && std::abs(qr.matrixR()(rank, rank)) > kShortest) ++rank;

  Matrix Y = schema.task == Task::classify ? coded_classes(schema, kept)
                                           : read_targets(kept, schema.targets);
  Y.applyOnTheLeft(qr.householderQ().transpose());
  const Criterion criterion{static_cast<double>(Y.topRows(rank).squaredNorm()),
                            static_cast<size_t>(rank), schema.inputs.size()};
  if (warn && criterion.rank < criterion.inputs) {
    warn(
        fmt::format("The {} inputs have rank {}: the rest are constant, or too near a combination "
                    "of the others to tell apart. The value leaves them out.",
                    criterion.inputs, criterion.rank));
  }
  return criterion;
}

}  // namespace growmlp
