#pragma once

#include "table/column.hpp"

namespace growmlp {

/// Counts the cells that are numbers under only one decimal mark.
struct NotationEvidence {
  size_t point = 0;
  size_t comma = 0;

  /// Returns whether the cell is another number under each mark, as 1,234 is.
  bool add(std::string_view cell);
  std::optional<char> verdict() const;
};

/// The cell's number alone, if it has these affixes. Otherwise all but a stamp.
std::string_view without_affixes(std::string_view cell, const Affixes& affixes);

/// So many of a column's first cells show its form.
inline constexpr size_t kTellingCells = 1000;
/// For a column that no other says anything about.
CellForm form_of(std::span<const std::string> cells);

/// The cell's kind under either decimal mark.
Text::Kind loose_kind(std::string_view cell);

}  // namespace growmlp
