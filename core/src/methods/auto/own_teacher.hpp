#pragma once

#include "methods/auto/lessons.hpp"

namespace growmlp::automatic {

/// Asks the method's own teacher, and checks its answers. Throws InputError if they do not fit.
Labeller own_teacher(const AutomaticMethod& method, const Job& job);

}  // namespace growmlp::automatic
