#include "support/text.hpp"

#include <fmt/format.h>

#include <clocale>
#include <cwctype>

#include "support/unicode.hpp"

namespace growmlp {

bool is_text(std::string_view bytes) {
  return bytes.find('\0') == std::string_view::npos && is_utf8(bytes);
}

std::wstring folded(const std::string& text) {
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(unicode);
  std::wstring wide(text.size(), L' ');
  const bool decoded = std::mbstowcs(wide.data(), text.c_str(), wide.size()) != SIZE_MAX;
  for (wchar_t& letter : wide) letter = static_cast<wchar_t>(std::towlower(letter));
  uselocale(before);
  constexpr wchar_t kNoBreakSpace = 0xA0;
  std::erase_if(wide, [](wchar_t letter) { return letter <= L' ' || letter == kNoBreakSpace; });
  return decoded ? wide : std::wstring(text.begin(), text.end());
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
