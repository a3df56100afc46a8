#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// An inferred schema under this loss, with the table's targets scaled as the loss needs. Throws
/// InputError if they do not suit it.
Schema with_loss(Schema schema, Loss loss, const Table& table);

}  // namespace growmlp
