#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The schema with an asinh transform for each input whose tails are heavy in these rows, which it
/// encoded.
Schema with_asinh_transforms(Schema schema, const MemoryRows& rows);

}  // namespace growmlp
