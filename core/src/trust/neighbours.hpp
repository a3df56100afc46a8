#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Whether neighbouring rows are so alike, in their inputs and in the model's errors, that a row
/// held out at random has in effect been trained on.
bool neighbours_are_alike(const Model& model, const Table& table);

}  // namespace growmlp
