#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/unicode.hpp"

namespace growmlp {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string with_plain_spaces(std::string text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  for (size_t place = 0; (place = text.find(kNoBreakSpace, place)) != std::string::npos;)
    text.erase(place, 1)[place] = ' ';
  return text;
}

}  // namespace

bool is_text(std::string_view bytes) {
  return bytes.find('\0') == std::string_view::npos && is_utf8(bytes);
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string normal_form(std::string_view text) {
  return is_ascii(text) ? std::string(text) : with_plain_spaces(unicode_normal_form(text, false));
}

std::string case_folded(std::string_view text) {
  return is_ascii(text) ? ascii_lower(text) : with_plain_spaces(unicode_normal_form(text, true));
}

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 60;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

std::string quote_all(std::span<const std::string> texts) {
  constexpr size_t kListed = 12;
  std::string list;
  for (const std::string& text : texts.first(std::min(texts.size(), kListed)))
    list += (list.empty() ? "" : ", ") + quote(text);
  return texts.size() > kListed ? fmt::format("{} and {} more", list, texts.size() - kListed)
                                : list;
}

}  // namespace growmlp
