#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Calls `visit` on successive blocks of the table's rows, each small enough that the model's
/// signals for it take little memory.
void for_each_block(const Model& model, const Table& table,
                    const std::function<void(const Table&)>& visit);

/// `score`, for a table that has the model's names and a target in each row.
Score score_rows(const Model& model, const Table& table, const Hardware& hardware,
                 const WarningHandler& warn = {});
/// The same for other predictions than the model's own, which are asked for a block at a time.
using Predicts = std::function<Predictions(const Table&)>;
Score score_rows(const Model& model, const Table& table, const Predicts& predicts,
                 const WarningHandler& warn = {});

}  // namespace growmlp
