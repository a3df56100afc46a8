#pragma once

#include "methods/auto/screen/screen.hpp"

namespace growmlp::automatic {

/// For --max-inputs: the columns that a small network misses most, with no asinh encoding yet. The
/// first fold's training rows choose. They are the other folds' held-out rows, so another fold may
/// judge only if its own training rows choose the same.
Encodings limited_columns(const Context& context, const Plan& plan, const Deadline& deadline);

}  // namespace growmlp::automatic
