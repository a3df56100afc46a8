#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/numbers.hpp"

namespace growmlp {

/// Without spaces and tabs around it.
inline std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

/// Valid UTF-8 with no zero byte, which would mean UTF-16 or a binary file.
bool is_text(std::string_view bytes);

inline bool is_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}
std::string ascii_lower(std::string_view text);

/// Equal for texts that differ only in Unicode's normal form, or in whether a space may break.
std::string normal_form(std::string_view text);
/// Equal for texts that differ only in that, and in case.
std::string case_folded(std::string_view text);

/// A user's text for a message: in quotes, shortened, and with control characters escaped.
std::string quote(std::string_view text);
/// The first few, with commas between.
std::string quote_all(std::span<const std::string> texts);

}  // namespace growmlp
