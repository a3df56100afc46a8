#include "table/reading/arff_dates.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ctime>

#include "support/text.hpp"
#include "table/reading/bytes.hpp"

namespace growmlp::reading {

std::optional<DatePattern> DatePattern::of(std::string_view pattern) {
  constexpr std::string_view kJava = "yMdDEHhmsaZX";
  constexpr std::string_view kPosix = "YmdjaHIMSpzz";
  constexpr size_t kDayLetters = 4;
  DatePattern found;
  bool quoted = false;
  for (size_t count = 1; !pattern.empty(); pattern.remove_prefix(count)) {
    const char letter = pattern[0];
    const bool is_field = !quoted && is_letter(letter);
    count = is_field ? std::min(pattern.find_first_not_of(letter), pattern.size()) : 1;
    std::string& format = found.formats_.back();
    const size_t field = kJava.find(letter);
    if (letter == '\'') {
      quoted = !quoted;
    } else if (!is_field) {
      format.append(letter == '%' ? 2 : 1, letter);
    } else if (letter == 'S') {
      found.formats_.emplace_back();
    } else if (field == std::string_view::npos) {
      return std::nullopt;
    } else {
      format += {'%', letter == 'y' && count == 2  ? 'y'
                      : letter == 'M' && count > 2 ? 'b'
                                                   : kPosix[field]};
      (field <= kDayLetters   ? found.has_day_
       : kPosix[field] == 'z' ? found.has_zone_
                              : found.has_clock_) = true;
    }
  }
  return found;
}

std::optional<std::string> DatePattern::standard_form(const std::string& text) const {
  const PlainLocale plain;
  std::tm parts{};
  parts.tm_year = 70;
  parts.tm_mday = 1;
  const char* rest = text.c_str();
  for (const std::string& format : formats_) {
    if (&format != formats_.data()) rest += std::strspn(rest, "0123456789");
    rest = strptime(rest, format.c_str(), &parts);
    if (rest == nullptr) return std::nullopt;
  }
  if (*rest != 0) return std::nullopt;
  std::string standard;
  if (has_day_) {
    standard =
        fmt::format("{:04}-{:02}-{:02} ", 1900 + parts.tm_year, 1 + parts.tm_mon, parts.tm_mday);
  }
  if (has_clock_)
    standard += fmt::format("{:02}:{:02}:{:02}", parts.tm_hour, parts.tm_min, parts.tm_sec);
  const auto minutes = parts.tm_gmtoff / 60;
  if (has_clock_ && has_zone_) standard += fmt::format("{:+05}", minutes / 60 * 100 + minutes % 60);
  return std::string(trimmed(standard));
}

}  // namespace growmlp::reading
