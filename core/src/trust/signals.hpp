#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Calls `visit` with each row's place and all the network's signals for it.
void for_each_signals(const Model& model, const Table& table,
                      const std::function<void(size_t row, std::span<const double>)>& visit);

/// Rows like the training rows, as far as the model knows each column by itself.
Table made_up_table(const Model& model);

/// The column's cells. Those that are not numbers are NaN.
std::vector<double> numbers_in(const Table& table, const std::string& name);

}  // namespace growmlp
