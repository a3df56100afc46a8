// Numbers as people write them.
#pragma once

#include <charconv>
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

/// Empty unless the whole text is digits, of a number that the type holds.
template <class Count>
std::optional<Count> parse_count(std::string_view text, int base = 10) {
  Count count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count, base);
  return error == std::errc{} && stop == text.data() + text.size() ? std::optional(count)
                                                                   : std::nullopt;
}

/// The root of a² + b², with no overflow on the way.
double in_quadrature(double a, double b);

}  // namespace growmlp
