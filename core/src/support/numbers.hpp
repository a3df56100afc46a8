// Numbers as people write them.
#pragma once

#include <optional>
#include <string_view>

namespace growmlp {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// How a column writes its numbers.
struct Notation {
  char decimal = '.';
  /// Whether the other mark may part the thousands.
  bool grouped = false;
};

/// Empty unless the whole text is a number, which may be infinite.
std::optional<double> parse_number(std::string_view text, Notation notation);
/// Empty unless the whole text, less spaces around it, is a finite number. No locale is involved.
std::optional<double> parse_number(std::string_view text);

/// The root of a² + b², with no overflow on the way.
double in_quadrature(double a, double b);

}  // namespace growmlp
