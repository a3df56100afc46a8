#pragma once

#include "growmlp/model.hpp"

namespace growmlp::automatic {

/// The schema with a taming for each input whose tails are heavy in these rows, which it encoded.
Schema with_tamed_inputs(Schema schema, const MemoryRows& rows);

}  // namespace growmlp::automatic
