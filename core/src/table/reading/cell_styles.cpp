#include "table/reading/cell_styles.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "support/text.hpp"

namespace growmlp::reading {
namespace {

constexpr std::int64_t kMillisecondsInDay = 86'400'000;

std::string clock_of(std::int64_t milliseconds, bool has_hours) {
  const std::int64_t seconds = milliseconds / 1000;
  return (has_hours ? fmt::format("{:02}:{:02}", seconds / 3600, seconds / 60 % 60)
                    : fmt::format("{:02}", seconds / 60)) +
         fmt::format(":{:02}", seconds % 60) +
         (milliseconds % 1000 != 0 ? fmt::format(".{:03}", milliseconds % 1000) : "");
}

}  // namespace

CellStyle built_in_style(size_t id) {
  // ECMA-376, part 1, 18.8.30.
  const auto within = [&](size_t first, size_t last) { return id >= first && id <= last; };
  if (within(9, 10)) return CellStyle::percent;
  if (within(18, 21) || within(32, 33) || id == 46) return CellStyle::hours;
  if (id == 45 || id == 47) return CellStyle::minutes;
  return within(14, 22) || within(27, 36) || within(50, 58) ? CellStyle::date : CellStyle::number;
}

CellStyle style_of(std::string_view format) {
  std::string marks;
  for (size_t length = 0; !format.empty() && format[0] != ';';
       format.remove_prefix(std::min(length, format.size()))) {
    const char first = format[0];
    const bool encloses = first == '"' || first == '[';
    length = encloses ? std::min(format.find(first == '"' ? '"' : ']', 1), format.size()) + 1
             : first == '\\' || first == '_' || first == '*' ? 2
                                                             : 1;
    const std::string own = ascii_lower(format.substr(0, length));
    // Brackets hold a colour, a currency or a condition, or else an elapsed time.
    if (length == 1 || own.find_first_not_of("[hms]") == std::string::npos) marks += own;
  }
  const auto has = [&](const char* any) { return marks.find_first_of(any) != std::string::npos; };
  if (has("#?") || marks.starts_with('0')) return has("%") ? CellStyle::percent : CellStyle::number;
  if (has("yd") || (has("m") && !has("hs"))) return CellStyle::date;
  if (has("h")) return CellStyle::hours;
  return has("s") ? CellStyle::minutes : has("%") ? CellStyle::percent : CellStyle::number;
}

std::string shown(double value, CellStyle style, bool from_1904) {
  namespace chrono = std::chrono;
  constexpr double kLastDay = 2'958'465;
  // Beyond this, a time of day hides a date.
  constexpr double kLongestDuration = 3650;
  if (style == CellStyle::percent) return fmt::format("{:.15g}%", 100 * value);
  if (style == CellStyle::number || !(std::abs(value) <= kLastDay)) return fmt::format("{}", value);
  const std::int64_t milliseconds = std::llround(std::abs(value) * kMillisecondsInDay);
  if (value < (style == CellStyle::date ? 0 : kLongestDuration))
    return (value < 0 ? "-" : "") + clock_of(milliseconds, style != CellStyle::minutes);
  const std::int64_t days = milliseconds / kMillisecondsInDay;
  // Excel counts a 29 February 1900.
  const chrono::sys_days origin =
      from_1904 ? chrono::year(1904) / 1 / 1 : chrono::year(1899) / 12 / (days < 60 ? 31 : 30);
  const chrono::year_month_day date(origin + chrono::days(days));
  const std::int64_t rest = milliseconds % kMillisecondsInDay;
  return fmt::format("{:04}-{:02}-{:02}{}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     rest != 0 ? " " + clock_of(rest, true) : "");
}

}  // namespace growmlp::reading
