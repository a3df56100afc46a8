#pragma once

#include <string>
#include <vector>

#include "growmlp/backend.hpp"

namespace growmlp {

/// The instruction sets that this build and processor share, slowest first.
std::vector<std::string> cpu_instruction_sets();

/// Results do not depend on `threads` or `memory`. They do, in the last bits, on the instruction
/// set. An engine keeps rows and states in up to `memory` bytes, and reads or computes the rest
/// again.
std::unique_ptr<Backend> make_cpu_backend(size_t threads, const std::string& instruction_set,
                                          size_t memory = SIZE_MAX);

}  // namespace growmlp
