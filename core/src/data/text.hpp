#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace growmlp {

/// Without spaces and tabs around it.
inline std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

/// Empty unless the whole text, less spaces around it, is a finite number. No locale is involved.
std::optional<double> parse_number(std::string_view text);

/// Valid UTF-8 with no zero byte, which would mean UTF-16 or a binary file.
bool is_utf8(std::string_view text);

/// Equal for texts that differ only in case or spaces.
std::wstring folded(const std::string& text);

/// A user's text for a message: in quotes, shortened, and with control characters escaped.
std::string quote(std::string_view text);
/// The first few, with commas between.
std::string quote_all(std::span<const std::string> texts);

}  // namespace growmlp
