#pragma once

#include <cstdint>

#include "growmlp/network.hpp"

namespace growmlp::exporting {

/// Curves with the same whole knots, from 0 on, as IntegerCurves::numbers. Knots that change no
/// height by more than about its rounding are left out. With `bytes`, the distances are those of
/// `gap_of_byte`, so knots move, and a sharp corner may need a second.
std::vector<std::int32_t> encode_knots(std::span<const Curve> curves, bool bytes);

}  // namespace growmlp::exporting
