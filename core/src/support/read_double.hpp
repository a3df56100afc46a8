#pragma once

#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>
#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace growmlp {

/// Empty unless std::from_chars would take the whole text. No locale is involved.
inline std::optional<double> read_double(std::string_view text) {
#ifdef _LIBCPP_VERSION
  // macOS has no from_chars for doubles before version 26. strtod also takes spaces, + and 0x.
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  if (text.empty() || text[0] <= ' ' || text[0] == '+' || text.find_first_of("xX") != text.npos)
    return std::nullopt;
  const std::string ended(text);
  char* stop = nullptr;
  errno = 0;
  const double value = strtod_l(ended.c_str(), &stop, kPlain);
  const bool fits = errno != ERANGE || (value != 0 && std::isfinite(value));
  return fits && stop == ended.data() + ended.size() ? std::optional(value) : std::nullopt;
#else
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && stop == text.data() + text.size() ? std::optional(value)
                                                                   : std::nullopt;
#endif
}

}  // namespace growmlp
