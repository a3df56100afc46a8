#pragma once

#include "growmlp/methods.hpp"

namespace growmlp::automatic {

/// The schema with what the user knows: directions, bounds, an exposure and the loss. Throws
/// InputError if that does not suit the table.
Schema with_knowledge(Schema schema, const AutomaticMethod& method, const Table& table,
                      const WarningHandler& warn);

}  // namespace growmlp::automatic
