// Windows has no iconv. It numbers its encodings, and converts only those that are not Unicode's.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "support/system.hpp"
#include "support/win32/api.hpp"

namespace growmlp::os {
namespace {

using Take = std::function<void(std::string_view)>;
constexpr size_t kBlock = 1U << 16U;

/// Zero if there is none. The name has only small letters and digits.
UINT code_page_of(std::string_view name) {
  constexpr auto kNamed = std::to_array<std::pair<std::string_view, UINT>>({{"utf8", CP_UTF8},
                                                                            {"latin1", 28591},
                                                                            {"latin2", 28592},
                                                                            {"latin9", 28605},
                                                                            {"macintosh", 10000},
                                                                            {"koi8r", 20866},
                                                                            {"koi8u", 21866},
                                                                            {"shiftjis", 932},
                                                                            {"sjis", 932},
                                                                            {"eucjp", 20932},
                                                                            {"gbk", 936},
                                                                            {"gb2312", 936},
                                                                            {"gb18030", 54936},
                                                                            {"euckr", 949},
                                                                            {"big5", 950},
                                                                            {"tis620", 874}});
  constexpr auto kNumbered = std::to_array<std::pair<std::string_view, UINT>>(
      {{"cp", 0}, {"windows", 0}, {"ibm", 0}, {"iso8859", 28590}});
  for (const auto& [known, page] : kNamed) {
    if (name == known) return page;
  }
  for (const auto& [start, first] : kNumbered) {
    if (!name.starts_with(start)) continue;
    char* end = nullptr;
    const UINT number = std::strtoul(name.data() + start.size(), &end, 10);
    if (*end == 0 && number > 0) return first + number;
  }
  return 0;
}

/// Empty unless the bytes are whole characters of that code page.
std::wstring widened(std::string_view bytes, UINT page) {
  std::wstring wide(bytes.size(), 0);
  wide.resize(MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes.data(),
                                  static_cast<int>(bytes.size()), wide.data(),
                                  static_cast<int>(wide.size())));
  return wide;
}

Decoding decode_code_page(std::string_view bytes, UINT page, const Take& take) {
  constexpr size_t kLongestCharacter = 4;
  // A block may end inside a character. Past a fault, they halve until one starts with it.
  for (size_t done = 0, block = kBlock; done < bytes.size();) {
    std::wstring wide;
    size_t count = std::min(block, bytes.size() - done) + 1;
    for (size_t cut = 0; wide.empty() && cut < kLongestCharacter && --count > 0; ++cut)
      wide = widened(bytes.substr(done, count), page);
    if (!wide.empty()) {
      take(utf8_of(wide));
      done += count;
    } else {
      block /= 2;
      if (block < kLongestCharacter) return {.fault = done};
    }
  }
  return {};
}

/// UTF-16 or UTF-32, by `width`. `order` is le, be, or empty for that of a byte-order mark.
Decoding decode_units(std::string_view bytes, size_t width, std::string_view order,
                      const Take& take) {
  const bool big_endian =
      order == "be" || (order.empty() && bytes.substr(0, width).ends_with("\xFE\xFF"));
  std::wstring wide;
  bool half_open = false;
  for (size_t done = 0; done < bytes.size(); done += width) {
    if (bytes.size() - done < width) return {.fault = done};
    std::uint32_t code = 0;
    for (size_t i = 0; i < width; ++i) {
      const unsigned char byte = bytes[done + (big_endian ? i : width - 1 - i)];
      code = code << 8U | byte;
    }
    if (code > 0x10FFFF || half_open != IS_LOW_SURROGATE(code)) return {.fault = done};
    half_open = IS_HIGH_SURROGATE(code);
    if (code > 0xFFFF) wide += static_cast<wchar_t>(0xD7C0 + (code >> 10U));
    wide += static_cast<wchar_t>(code > 0xFFFF ? 0xDC00 + (code & 0x3FFU) : code);
    if (wide.size() >= kBlock && !half_open) take(utf8_of(std::exchange(wide, {})));
  }
  if (half_open) return {.fault = bytes.size() - width};
  take(utf8_of(wide));
  return {};
}

}  // namespace

Decoding decode(std::string_view bytes, const std::string& encoding, const Take& take) {
  std::string name;
  for (const unsigned char letter : encoding) {
    if (std::isalnum(letter) != 0) name += static_cast<char>(std::tolower(letter));
  }
  for (const std::string order : {"", "le", "be"}) {
    if (name == "utf16" + order) return decode_units(bytes, 2, order, take);
    if (name == "utf32" + order) return decode_units(bytes, 4, order, take);
  }
  const UINT page = code_page_of(name);
  if (page == 0 || IsValidCodePage(page) == 0) return {.is_known = false};
  return decode_code_page(bytes, page, take);
}

std::shared_ptr<void> use_utf8_names() { return nullptr; }

}  // namespace growmlp::os
