#include "table/reading/arff_dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "support/text.hpp"

namespace growmlp::reading {
namespace {

/// Takes a date's fields from the start of a text, one after another.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : lower_(ascii_lower(text)), rest_(lower_) {}

  bool has_read_all() const { return fits_ && rest_.empty(); }

  void literal(char letter) {
    if (letter == ' ') return skip(" \t");
    fits_ &= take(ascii_lower({&letter, 1}));
  }
  void skip(std::string_view letters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(letters), rest_.size()));
  }
  /// Of no more digits than `most` has, since fields may stand with nothing between.
  int number(int least, int most) {
    skip(" ");
    fits_ &= !rest_.empty() && is_digit(rest_[0]);
    int value = 0;
    for (int room = most; room > 0 && !rest_.empty() && is_digit(rest_[0]); room /= 10) {
      value = 10 * value + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    fits_ &= value >= least && value <= most;
    return value;
  }
  /// Which of the names it is, in full or in three letters.
  int name(std::initializer_list<std::string_view> names) {
    const auto* found = std::ranges::find_if(
        names, [&](std::string_view each) { return take(each) || take(each.substr(0, 3)); });
    fits_ &= found != names.end();
    return static_cast<int>(found - names.begin());
  }
  /// As the number +hhmm.
  int zone() {
    if (take("z")) return 0;
    const int sign = name({"+", "-"}) == 0 ? 1 : -1;
    const int hours = number(0, 24);
    const bool has_minutes = take(":") || (!rest_.empty() && is_digit(rest_[0]));
    return sign * (100 * hours + (has_minutes ? number(0, 59) : 0));
  }

 private:
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string lower_;
  std::string_view rest_;
  bool fits_ = true;
};

}  // namespace

std::optional<DatePattern> DatePattern::of(std::string_view pattern) {
  DatePattern found;
  bool quoted = false;
  for (size_t count = 1; !pattern.empty(); pattern.remove_prefix(count)) {
    const char letter = pattern[0];
    const bool is_field = !quoted && is_letter(letter);
    count = is_field ? std::min(pattern.find_first_not_of(letter), pattern.size()) : 1;
    const auto is_among = [&](std::string_view fields) {
      return is_field && fields.find(letter) != std::string_view::npos;
    };
    if (is_field && !is_among("yMdDEHhmsaSZX")) return std::nullopt;
    if (letter == '\'') {
      quoted = !quoted;
    } else {
      found.steps_.push_back({letter, is_field ? count : 0});
    }
    found.has_day_ |= is_among("yMdDE");
    found.has_clock_ |= is_among("Hhmsa");
    found.has_zone_ |= is_among("ZX");
  }
  return found;
}

std::optional<std::string> DatePattern::standard_form(const std::string& text) const {
  DateScanner scan(text);
  int year = 1970;
  int month = 1;
  int day = 1;
  int day_of_year = 0;
  std::array<int, 3> clock{};
  bool of_twelve = false;
  bool afternoon = false;
  int zone = 0;
  for (const auto [letter, count] : steps_) {
    switch (count == 0 ? 0 : letter) {
      // Two digits are a year from 1969 to 2068.
      case 'y':
        year = count == 2 ? 1969 + (scan.number(0, 99) + 31) % 100 : scan.number(0, 9999);
        break;
      case 'M':
        month = count <= 2
                    ? scan.number(1, 12)
                    : 1 + scan.name({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
        break;
      case 'd': day = scan.number(1, 31); break;
      case 'D': day_of_year = scan.number(1, 366); break;
      case 'E':
        scan.name({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
        break;
      case 'H': clock[0] = scan.number(0, 23); break;
      case 'h':
        clock[0] = scan.number(1, 12) % 12;
        of_twelve = true;
        break;
      case 'm': clock[1] = scan.number(0, 59); break;
      case 's': clock[2] = scan.number(0, 61); break;
      case 'S': scan.skip("0123456789"); break;
      case 'a': afternoon = scan.name({"am", "pm"}) == 1; break;
      case 'Z':
      case 'X': zone = scan.zone(); break;
      default: scan.literal(letter);
    }
  }
  if (!scan.has_read_all()) return std::nullopt;
  if (of_twelve && afternoon) clock[0] += 12;
  if (day_of_year > 0) {
    const std::chrono::year_month_day date =
        std::chrono::sys_days(std::chrono::year(year) / 1 / 1) + std::chrono::days(day_of_year - 1);
    if (static_cast<int>(date.year()) != year) return std::nullopt;
    month = static_cast<int>(static_cast<unsigned>(date.month()));
    day = static_cast<int>(static_cast<unsigned>(date.day()));
  }
  std::string standard;
  if (has_day_) standard = fmt::format("{:04}-{:02}-{:02} ", year, month, day);
  if (has_clock_) standard += fmt::format("{:02}:{:02}:{:02}", clock[0], clock[1], clock[2]);
  if (has_clock_ && has_zone_) standard += fmt::format("{:+05}", zone);
  return std::string(trimmed(standard));
}

}  // namespace growmlp::reading
