#include "support/amounts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "support/text.hpp"

namespace growmlp {
namespace {

using Marks = std::span<const std::string_view>;

/// The longer first, where one ends with another.
constexpr auto kUnits = std::to_array<std::string_view>(
    {"%",   "US$", "AU$", "CA$", "NZ$", "HK$", "MX$", "R$",  "A$",  "C$",  "S$",  "$",   "€",
     "£",   "¥",   "￥",  "₹",   "₩",   "₽", "₺",   "₪",   "₫",   "₴",   "₦",   "₱",   "฿",
     "¢",   "元",  "円",  "zł",  "Kč",  "kr.", "kr",  "Ft",  "Rs.", "Rs",  "USD", "EUR", "GBP",
     "JPY", "CNY", "CHF", "CAD", "AUD", "INR", "SEK", "NOK", "DKK", "PLN", "CZK", "BRL", "RUB"});
/// Plain, no-break, narrow no-break and thin.
constexpr auto kSpaces = std::to_array<std::string_view>({" ", "\u00A0", "\u202F", "\u2009"});
constexpr auto kApostrophes = std::to_array<std::string_view>({"'", "’"});
constexpr auto kMinuses = std::to_array<std::string_view>({"-", "−"});

/// Each of these returns the mark that it removed, or nothing.
std::string_view take_first(std::string_view& text, Marks marks) {
  const auto found = std::ranges::find_if(marks, [&](auto mark) { return text.starts_with(mark); });
  if (found == marks.end()) return {};
  text.remove_prefix(found->size());
  return *found;
}

std::string_view take_last(std::string_view& text, Marks marks) {
  const auto found = std::ranges::find_if(marks, [&](auto mark) { return text.ends_with(mark); });
  if (found == marks.end()) return {};
  text.remove_suffix(found->size());
  return *found;
}

size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

std::optional<double> parse_unsigned(std::string_view text, Notation notation) {
  std::string plain(text.substr(0, leading_digits(text)));
  std::string_view rest = text.substr(plain.size());
  if (plain.empty() && !rest.starts_with(notation.decimal)) return std::nullopt;
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  while (may_group &&
         !(take_first(rest, kSpaces).empty() && take_first(rest, kApostrophes).empty())) {
    if (leading_digits(rest) != 3) return std::nullopt;
    plain += rest.substr(0, 3);
    rest.remove_prefix(3);
    notation.grouped = false;
  }
  return parse_number(plain.append(rest), notation);
}

/// East Asian keyboards type U+FF01 to U+FF3F for the digits and marks of ASCII.
std::string without_full_width(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const bool wide = text.size() > 2 && text.starts_with("\xEF\xBC");
    narrow += wide ? static_cast<char>(static_cast<unsigned char>(text[2]) - 0x60) : text[0];
    text.remove_prefix(wide ? 3 : 1);
  }
  return narrow;
}

/// Such as "-1 days +02:30:00.5".
std::optional<double> parse_time_span(std::string_view text) {
  const size_t mark = text.find(" days");
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string_view clock = text.substr(mark + 5);
  const size_t colon = clock.find(':');
  if (colon == std::string_view::npos || clock.size() < colon + 6 || clock[colon + 3] != ':')
    return std::nullopt;
  const auto part = [](std::string_view digits) { return parse_number(digits).value_or(NAN); };
  const double hours = 24 * part(text.substr(0, mark)) + part(clock.substr(0, colon));
  const double seconds =
      60 * (60 * hours + part(clock.substr(colon + 1, 2))) + part(clock.substr(colon + 4));
  return std::isfinite(seconds) ? std::optional(seconds) : std::nullopt;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
std::optional<Amount> parse_amount(std::string_view text, Notation notation) {
  // A quoted cell may end with a line break.
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (const auto plain = parse_number(text, notation)) return Amount{*plain};
  if (text.find("\xEF\xBC") != std::string_view::npos) {
    if (const std::string narrow = without_full_width(text); narrow != text)
      return parse_amount(narrow, notation);
  }
  if (std::ranges::none_of(text, is_digit)) return std::nullopt;
  if (const auto seconds = parse_time_span(text)) return Amount{*seconds};
  std::string_view unit;
  int signs = 0;
  double sign = 1;
  // The sign and the unit come in either order: -$5, $-5, ($5), $(5) and (5)%.
  for (size_t before = 0; text.size() != before;) {
    before = text.size();
    take_first(text, kSpaces);
    take_last(text, kSpaces);
    if (unit.empty()) unit = take_first(text, kUnits);
    if (unit.empty()) unit = take_last(text, kUnits);
    const bool brackets = text.starts_with('(') && text.ends_with(')');
    if (brackets) text = text.substr(1, text.size() - 2);
    // A ledger puts the minus last. After one digit it is more likely a grade.
    if (brackets || (text.size() > 2 && !take_last(text, kMinuses).empty()) ||
        !take_first(text, kMinuses).empty()) {
      ++signs;
      sign = -1;
    }
    signs += take_first(text, std::array<std::string_view, 1>{"+"}).empty() ? 0 : 1;
  }
  const std::optional<double> size = parse_unsigned(text, notation);
  return size && signs <= 1 ? std::optional(Amount{sign * *size, unit}) : std::nullopt;
}

}  // namespace growmlp
