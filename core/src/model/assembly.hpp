#pragma once

#include "growmlp/model.hpp"
#include "growmlp/population.hpp"

namespace growmlp {

/// The model of a network that was trained on rows of this schema. Each curve becomes one more
/// input of its column, and a column that has no weight is left out.
Model assemble_model(const Schema& schema, const CurvedNetwork& network);

}  // namespace growmlp
