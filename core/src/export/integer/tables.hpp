#pragma once

#include "export/code_sizes.hpp"
#include "export/integer/network.hpp"

namespace growmlp::exporting {

/// The arrays that an integer header reads from front to back, and the code that they need.
struct IntegerTables {
  /// Each column's and layer's description, and each unit's bias.
  std::vector<std::uint16_t> words;
  /// The sparse weights, two at a time.
  std::vector<std::uint32_t> pairs;
  /// The dense weights, the curves and the levels' shares, in 16 or 8 bits.
  std::vector<std::int32_t> numbers;
  CodeParts parts;

  /// Weights that have not been rounded are zero.
  explicit IntegerTables(const IntegerNetwork& network);
};

}  // namespace growmlp::exporting
