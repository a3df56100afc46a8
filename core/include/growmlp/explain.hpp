// How far to trust a prediction, and what led to it. docs/trust.md has the methods.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Each is rows x targets.
struct Intervals {
  std::vector<double> low;
  std::vector<double> high;
};
/// Intervals that hold this share of new rows like the training rows. Throws InputError, with the
/// reason, for a model that has none.
Intervals predict_intervals(const Model& model, const Table& table, double coverage);

/// For each row, 1 if it is unlike the training rows, and else 0.
std::vector<std::uint8_t> outside_training(const Model& model, const Table& table);

/// What is explained is each target or, for classes, the log-odds of each row's predicted class.
struct ByColumn {
  std::vector<std::string> columns;
  /// Rows x explained x columns.
  std::vector<double> values;
};
struct Reasons : ByColumn {
  /// Rows x explained: the value where every input has its training average. With the columns'
  /// shares, it adds up to the row's own.
  std::vector<double> baselines;
};
Reasons reasons(const Model& model, const Table& table);
/// By each column of numbers, in its own units. Zero at a missing value.
ByColumn derivatives(const Model& model, const Table& table);

/// One value for each column: its share of the importances that the fit measured. They add up to 1,
/// unless no column earns anything. A model that was saved without them gives its mean shares of
/// the reasons, on synthetic rows.
ByColumn column_importances(const Model& model);

}  // namespace growmlp
