#pragma once

#include "methods/auto/select/select.hpp"

namespace growmlp::automatic {

/// The chosen model, with its curve. One that growth found has so far seen only a fold's rows, so
/// it is trained once more, on all of them.
Model finish(const Context& context, const Plan& plan, const Selection& selection,
             const Teacher& teacher, const Deadline& deadline);

}  // namespace growmlp::automatic
