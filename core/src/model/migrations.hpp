#pragma once

#include "support/json_file.hpp"

namespace growmlp {

/// The model file's name, and the migrations that bring each earlier version up to the latest.
FileFormat model_format();

}  // namespace growmlp
