#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace growmlp {

/// Empty unless the whole text, less spaces around it, is a finite number. No locale is involved.
std::optional<double> parse_number(std::string_view text);

bool is_utf8(std::string_view text);

/// A user's text for a message: in quotes, shortened, and with control characters escaped.
std::string quote(std::string_view text);

}  // namespace growmlp
