#include "support/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "support/read_double.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

std::optional<double> parse_plain(std::string_view text) {
  const std::optional<double> value = read_double(text);
  return value && std::isnan(*value) ? std::nullopt : value;
}

/// Such as 12,345,678.
bool is_grouped(std::string_view whole, char mark) {
  if (whole.starts_with('-')) whole.remove_prefix(1);
  if (whole.starts_with('0') || whole.size() % 4 == 0) return false;
  for (size_t i = 0; i < whole.size(); ++i) {
    if ((whole.size() - i) % 4 == 0 ? whole[i] != mark : !is_digit(whole[i])) return false;
  }
  return true;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, Notation notation) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (notation.decimal == '.') {
    if (const auto value = parse_plain(text); value || !notation.grouped) return value;
  }
  const char thousands = notation.decimal == '.' ? ',' : '.';
  std::string plain(text);
  if (const size_t last = text.rfind(thousands); last != std::string_view::npos) {
    const std::string_view whole = text.substr(0, text.find(notation.decimal));
    if (!notation.grouped || last >= whole.size() || !is_grouped(whole, thousands))
      return std::nullopt;
    std::erase(plain, thousands);
  }
  std::ranges::replace(plain, notation.decimal, '.');
  return parse_plain(plain);
}

std::optional<double> parse_number(std::string_view text) {
  const std::optional<double> value = parse_number(text, {});
  return value && std::isfinite(*value) ? value : std::nullopt;
}

// The same as std::hypot, whose symbol would make a wheel need glibc 2.35.
double in_quadrature(double a, double b) { return std::abs(std::complex(a, b)); }

}  // namespace growmlp
