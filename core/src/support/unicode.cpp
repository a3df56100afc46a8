#include "support/unicode.hpp"

#include <utf8proc.h>

namespace growmlp {

bool is_utf8(std::string_view bytes) {
  // With no buffer to fill, it only counts the code points, or reports a fault.
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                            static_cast<utf8proc_ssize_t>(bytes.size()), nullptr, 0, {}) >= 0;
}

}  // namespace growmlp
