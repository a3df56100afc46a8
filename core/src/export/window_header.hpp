// The part of a C header that takes samples. The network's own header comes before it, with names
// that start with NAME_net.
#pragma once

#include "export/program.hpp"

namespace growmlp::exporting {

/// `output_exponents` are an integer network's, and otherwise empty.
std::string window_header(const Program& program, std::span<const int> output_exponents,
                          const std::string& prefix);
/// The network's, with all that NAME_push adds.
Footprint with_windows(Footprint network, const Program& program);

}  // namespace growmlp::exporting
