#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Calls `visit` with each row's place and all the network's signals for it.
void for_each_signals(const Model& model, const Table& table,
                      const std::function<void(size_t row, std::span<const double>)>& visit);

/// Synthetic rows, drawn from what the model knows of each column by itself.
Table synthetic_table(const Model& model);

}  // namespace growmlp
