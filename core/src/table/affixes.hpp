// The words around a column's numbers, as in "83 kW" and "14:20:00.112 -> ax: 3.12".
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace growmlp {

struct Affixes {
  /// Cells start with a serial monitor's time and an arrow.
  bool stamped = false;
  /// With its last mark, as in "ax:".
  std::string label{};
  std::string unit{};

  bool surround_numbers() const { return !label.empty() || !unit.empty(); }
};

struct AffixedNumber {
  std::string_view label;
  /// What lies between the two, which need not be a number.
  std::string_view number;
  std::string_view unit;
};

std::string_view without_stamp(std::string_view cell);
AffixedNumber split_affixes(std::string_view cell);
/// A plural is the same unit.
bool is_same_unit(std::string_view one, std::string_view other);

/// The commonest, if these cells are measurements. Codes such as 12A and 33F have none.
Affixes find_affixes(std::span<const std::string_view> cells);

}  // namespace growmlp
