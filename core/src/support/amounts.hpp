// Numbers as spreadsheets display them.
#pragma once

#include "support/numbers.hpp"

namespace growmlp {

struct Amount {
  double value = 0;
  /// A currency's sign or code, or %. It does not change the value: 13% is 13.
  std::string_view unit{};
};

/// A number that may have a unit, spaces or apostrophes between its thousands, and brackets or a
/// typographic minus for its sign. A time span as pandas writes it gives seconds.
std::optional<Amount> parse_amount(std::string_view text, Notation notation);

}  // namespace growmlp
