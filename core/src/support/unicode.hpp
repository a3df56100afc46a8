// Defined twice: in unicode.cpp on utf8proc, and by the Python module, which does not link that.
#pragma once

#include <string>
#include <string_view>

namespace growmlp {

bool is_utf8(std::string_view bytes);
/// In normal form C. What is not UTF-8 comes back as it is.
std::string unicode_normal_form(std::string_view text, bool fold_case);

}  // namespace growmlp
