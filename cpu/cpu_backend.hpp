#pragma once

#include <string>
#include <vector>

#include "growmlp/backend.hpp"

namespace growmlp {

/// The instruction sets that this build and processor share, slowest first.
std::vector<std::string> cpu_instruction_sets();

/// Results do not depend on `threads`. They do, in the last bits, on the instruction set. Up to
/// `kept_bytes` of hidden states are kept between the two sums; the rest are computed twice.
std::unique_ptr<Backend> make_cpu_backend(size_t threads, const std::string& instruction_set,
                                          size_t kept_bytes = size_t{256} << 20U);

}  // namespace growmlp
