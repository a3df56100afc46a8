#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The table under the model's column names. Every input cell has been checked, with `predict`'s
/// errors and warnings, so a fault is met before any result is written.
Table checked_inputs(const Model& model, const Table& table, const WarningHandler& warn);

/// Calls `visit` on the table's rows in order, few enough at a time to predict in little memory.
/// A table with no rows is visited once.
void visit_in_blocks(const Model& model, const Table& table,
                     const std::function<void(const Table&)>& visit);

/// Rows x units: the states of the last hidden layer that has units. A linear model has none, and
/// gives its scaled inputs.
std::vector<double> last_hidden_states(const Model& model, const Table& table,
                                       const Hardware& hardware, const WarningHandler& warn);

/// For what `checked_inputs` gives a model of windows: where each starts among the samples.
std::vector<double> first_rows(const Table& windows);

/// The warning handler of --strict. It throws InputError.
[[noreturn]] void refuse_strictly(const std::string& warning);

/// Throws the InputError that scoring any model of this schema on the table would.
void check_scorable(const Schema& schema, const Table& table, const Hardware& hardware);

}  // namespace growmlp
