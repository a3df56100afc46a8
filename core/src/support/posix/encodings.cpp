#include <iconv.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include <array>
#include <cerrno>
#include <clocale>

#include "support/system.hpp"

namespace growmlp::os {

Decoding decode(std::string_view bytes, const std::string& encoding,
                const std::function<void(std::string_view)>& take) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return {.is_known = false};
  const std::shared_ptr<void> closer(nullptr, [opened](void*) { iconv_close(opened); });
  std::array<char, 1U << 16U> block{};
  char* next = const_cast<char*>(bytes.data());
  for (size_t left = bytes.size(); left > 0;) {
    char* end = block.data();
    size_t room = block.size();
    if (iconv(opened, &next, &left, &end, &room) == SIZE_MAX && errno != E2BIG)
      return {.fault = bytes.size() - left};
    take({block.data(), end});
  }
  return {};
}

std::shared_ptr<void> use_utf8_names() {
#ifdef __APPLE__
  constexpr const char* kName = "UTF-8";
#else
  constexpr const char* kName = "C.UTF-8";
#endif
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, kName, nullptr);
  return {nullptr, [before = uselocale(kUtf8)](void*) { uselocale(before); }};
}

}  // namespace growmlp::os
