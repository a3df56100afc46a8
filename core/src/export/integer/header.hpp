#pragma once

#include "export/integer/network.hpp"

namespace growmlp::exporting {

/// The weights must have been rounded. Every name that it declares starts with `prefix`.
std::string to_c_header(const IntegerNetwork& network, const std::string& prefix);
/// The weights need not have been.
Footprint integer_footprint(const IntegerNetwork& network);

}  // namespace growmlp::exporting
