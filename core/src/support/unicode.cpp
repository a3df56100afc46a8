#include "support/unicode.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace growmlp {

bool is_utf8(std::string_view bytes) {
  // With no buffer to fill, it only counts the code points, or reports a fault.
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                            static_cast<utf8proc_ssize_t>(bytes.size()), nullptr, 0,
                            UTF8PROC_STABLE) >= 0;
}

std::string unicode_normal_form(std::string_view text, bool fold_case) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                   static_cast<utf8proc_ssize_t>(text.size()), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                                  (fold_case ? UTF8PROC_CASEFOLD : 0)));
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, std::free);
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

}  // namespace growmlp
