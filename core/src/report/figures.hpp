// Each is HTML or SVG. A table here has the model's names, and a target in every row.
#pragma once

#include "growmlp/explain.hpp"
#include "growmlp/fit.hpp"
#include "report/canvas.hpp"

namespace growmlp::report {

/// Empty if the method tried only one size.
std::string size_curve(const Fitted& fitted);
std::string network_drawing(const Model& model);
/// A small plot for each column that has learned curves. Empty if none has.
std::string input_curves(const Schema& schema);
std::string predicted_against_actual(const Model& model, const Table& table);
/// These two are for the first target. Each important column of numbers, against its share of the
/// predictions.
std::string column_effects(const Model& model, const Table& table);
std::string residuals_in_order(const Model& model, const Table& table);
std::string confusion_matrix(const Schema& schema, const Score& score);

/// Whether the model reads just two columns, of numbers.
bool has_two_inputs(const Schema& schema);
/// The prediction over both, under the table's rows.
Canvas prediction_map(const Model& model, const Table& table);

std::string importance_bars(const ByColumn& importances);

}  // namespace growmlp::report
