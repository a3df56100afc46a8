// "None of these": a window that is far from every class, in units of the classes' own spread.
#pragma once

#include "windows/selection.hpp"

namespace growmlp {

/// A feature's place is its distance from its centre times its scale, shifted right by this.
inline constexpr int kScaleShift = 10;
inline constexpr std::int32_t kMostPlace = 2047;
/// A direction's entries count in 128ths.
inline constexpr int kDirectionShift = 7;

/// `values` has a row for each feature.
KnownWindows find_known_windows(std::span<const std::vector<std::int16_t>> values,
                                const WindowTargets& targets);
/// From one window's features, as NAME_outside does it.
bool is_outside(const KnownWindows& known, std::span<const std::int32_t> features);

}  // namespace growmlp
