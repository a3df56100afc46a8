// The experiments' tables. Inputs come first, and the targets are named y1, y2... or "class".
#pragma once

#include <span>

#include "growmlp/random.hpp"
#include "growmlp/table.hpp"

namespace growmlp::paper {

/// Points of both spirals at angles (first + i) pi / 16, for i below `count`.
Table spirals(size_t count, double radius, double first = 0);
Table sines();
Table gaussians(size_t per_class, Random random);
Table radial();
Table parity();
/// F1, F2 or F3. F1 is on an even grid, the others on uniform draws.
Table stand_in_function(size_t number, size_t rows, Random random);

}  // namespace growmlp::paper
