// Defined twice: in unicode.cpp on utf8proc, and by the Python module, which does not link that.
#pragma once

#include <string_view>

namespace growmlp {

bool is_utf8(std::string_view bytes);

}  // namespace growmlp
