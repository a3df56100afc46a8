// Quick looks at a table's rows in their own order, to see how they depend on each other.
#pragma once

#include "validation/sample.hpp"

namespace growmlp {

/// The whole of a small table, or else a few thousand rows in stretches from all through it.
Table stretches_of(const Schema& schema, const Table& table);

/// A column on a scale that no outlier can dominate: each number's rank from 0 to 1, or a code for
/// each level.
struct RankedColumn {
  RankedColumn(const Table& table, const std::string& name, bool is_category);

  /// The squared difference of two rows' ranks, or 1 for different levels.
  double distance(size_t row, size_t other) const {
    const double difference = values[row] - values[other];
    return category ? (difference != 0 ? 1 : 0) : difference * difference;
  }

  /// How many stretches of equal values it has.
  size_t runs() const;

  std::string name;
  bool category;
  std::vector<double> values;
  size_t distinct = 0;
};

/// At most so many of the schema's input columns, evenly spread.
std::vector<RankedColumn> ranked_inputs(const Schema& schema, const Table& table, size_t most);

/// A ridge regression on the inputs that look most useful. It cannot memorise rows.
class LinearProbe {
 public:
  /// The column `required`, if given, is among its inputs whatever it looks like.
  LinearProbe(const Schema& schema, const Table& table, const std::string& required = {});

  size_t outputs() const { return outputs_; }
  /// Rows x outputs. Each tenth of the rows is predicted from the other tenths.
  std::vector<double> residuals() const;
  /// Their sum of squares, over that of a constant's.
  double unexplained_share() const;
  /// The squared error on the later rows, each stretch of which is predicted from those before it.
  double later_loss(bool with_required) const;

 private:
  static constexpr size_t kBlocks = 10;

  /// Appends the residuals of one block, from a fit on the blocks before `end` but for that one.
  void predict_block(size_t block, size_t end, size_t inputs, std::vector<double>& residuals) const;
  size_t start(size_t block) const { return block * rows_ / kBlocks; }

  size_t rows_;
  size_t outputs_;
  /// A constant, the chosen inputs, and last the required one.
  size_t inputs_ = 1;
  /// Each row is its inputs and then its targets.
  std::vector<double> values_;
  /// For each block, the sums of each input's products with all of a row.
  std::vector<std::vector<double>> products_;
};

/// The correlation of each row of `values` with the next one, where a row has `width` numbers.
double serial_correlation(std::span<const double> values, size_t width);

}  // namespace growmlp
