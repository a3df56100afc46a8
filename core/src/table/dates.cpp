#include "table/dates.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "support/text.hpp"

namespace growmlp {
namespace {

namespace chrono = std::chrono;

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

/// Each of its steps moves on only if it succeeds.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool take(std::string_view text) {
    const bool found = rest_.starts_with(text);
    if (found) rest_.remove_prefix(text.size());
    return found;
  }
  /// One of these letters, or else 0.
  char one_of(std::string_view letters) {
    if (done() || letters.find(rest_[0]) == std::string_view::npos) return 0;
    return std::exchange(rest_, rest_.substr(1))[0];
  }
  bool skip(std::string_view letters) {
    const size_t count = std::min(rest_.find_first_not_of(letters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }
  size_t digits_ahead() const { return std::ranges::find_if_not(rest_, is_digit) - rest_.begin(); }
  /// A whole run of so many digits, or else -1.
  int number(size_t fewest, size_t most) {
    const size_t count = digits_ahead();
    if (count < fewest || count > most) return -1;
    int value = 0;
    for (const char digit : rest_.substr(0, count)) value = 10 * value + (digit - '0');
    rest_.remove_prefix(count);
    return value;
  }
  /// Counting from 1, the name that the next word is or shortens to three letters or more. Else -1.
  int name(std::span<const std::string_view> names) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    const auto found =
        std::ranges::find_if(names, [&](auto each) { return each.starts_with(word); });
    if (word.size() < 3 || found == names.end()) return -1;
    rest_.remove_prefix(word.size());
    return static_cast<int>(found - names.begin()) + 1;
  }

 private:
  std::string_view rest_;
};

/// Two digits follow POSIX's rule.
int take_year(Scanner& text) {
  if (text.digits_ahead() != 2) return text.number(4, 4);
  const int year = text.number(2, 2);
  return year + (year < 69 ? 2000 : 1900);
}

void skip_ordinal(Scanner& text) {
  for (const char* ending : {"st", "nd", "rd", "th"}) text.take(ending);
}

struct Date {
  int year = -1;
  int month = -1;
  int day = -1;
};

Date take_year_first(Scanner& text) {
  Date date{text.number(4, 4)};
  const char mark = text.one_of("-/.");
  if (mark == 0) return {};
  const size_t digits = text.digits_ahead();
  date.month = digits > 0 ? text.number(1, 2) : text.name(kMonths);
  // A month alone stands for its first day.
  if (text.done() && mark == '-' && digits == 2) date.day = 1;
  if (text.one_of({&mark, 1}) != 0) date.day = text.number(1, 2);
  return date;
}

/// Alone, 20170408 is a number. Nor is every code of eight digits a date.
Date take_packed_date(Scanner& text) {
  const int packed = text.number(8, 8);
  if (text.done() || packed < 19'700'000 || packed > 21'000'000) return {};
  return {packed / 10'000, packed / 100 % 100, packed % 100};
}

Date take_year_last(Scanner& text, DateOrder order) {
  constexpr std::string_view kGaps = " ,.-/";
  Date date;
  if (date.month = text.name(kMonths); date.month > 0) {
    text.skip(kGaps);
    date.day = text.number(1, 2);
    skip_ordinal(text);
    return text.skip(kGaps) ? Date{take_year(text), date.month, date.day} : Date{};
  }
  const size_t day_digits = text.digits_ahead();
  date.day = text.number(1, 2);
  Scanner named = text;
  skip_ordinal(named);
  named.skip(kGaps);
  if (date.month = named.name(kMonths); date.month > 0) {
    (text = named).skip(kGaps);
    return {take_year(text), date.month, date.day};
  }
  const char mark = text.one_of("-/.");
  const size_t month_digits = text.digits_ahead();
  date.month = text.number(1, 2);
  if (mark == 0 || text.one_of({&mark, 1}) == 0) return {};
  // 1.2.10 is more likely a version, and 1-2-10 a code.
  if (mark != '/' && text.digits_ahead() == 2 && day_digits + month_digits < 4) return {};
  // Nobody writes the month first with points.
  if (order == DateOrder::month_first && mark != '.') std::swap(date.day, date.month);
  return {take_year(text), date.month, date.day};
}

std::optional<chrono::sys_days> take_date(Scanner& text, DateOrder order) {
  if (text.name(kWeekdays) > 0) text.skip(" ,.");
  const auto [year, month, day] = text.digits_ahead() == 8   ? take_packed_date(text)
                                  : text.digits_ahead() == 4 ? take_year_first(text)
                                                             : take_year_last(text, order);
  if (std::min({year, month, day}) < 0) return std::nullopt;
  const chrono::year_month_day date{chrono::year(year), chrono::month(month), chrono::day(day)};
  return date.ok() ? std::optional(chrono::sys_days(date)) : std::nullopt;
}

/// Hours, minutes and seconds. After a date, a file's name has 181100 or 18-11-00.
std::array<int, 3> take_clock(Scanner& text, bool after_date) {
  if (const size_t digits = text.digits_ahead(); after_date && (digits == 4 || digits == 6)) {
    const int packed = text.number(digits, digits) * (digits == 4 ? 100 : 1);
    return {packed / 10'000, packed / 100 % 100, packed % 100};
  }
  const int hour = text.number(1, 2);
  const char mark = text.one_of(after_date ? ":-_." : ":");
  const int minute = mark != 0 ? text.number(1, 2) : -1;
  return {hour, minute, text.one_of({&mark, 1}) != 0 ? text.number(1, 2) : 0};
}

/// Reads to the end of the text.
bool take_time(Scanner& text, Moment& moment) {
  auto [hour, minute, second] = take_clock(text, moment.day.has_value());
  if (text.one_of(".,") != 0 && !text.skip("0123456789")) return false;
  if (std::min({hour, minute, second}) < 0 || minute > 59 || second > 60 ||
      60 * hour + minute > 24 * 60)
    return false;
  text.skip(" ");
  text.take("\u202F");
  if (const bool late = text.take("pm"); late || text.take("am")) {
    if (hour > 12) return false;
    hour = hour % 12 + (late ? 12 : 0);
  }
  moment.hour = hour + (minute + second / 60.0) / 60;
  text.skip(" ");
  for (const char* zone : {"z", "utc", "gmt"}) {
    if (text.take(zone)) moment.offset_hours = 0;
  }
  if (const char sign = text.one_of("+-"); sign != 0) {
    const int offset = text.digits_ahead() == 4 ? text.number(4, 4) : 100 * text.number(2, 2);
    const int minutes = text.take(":") ? text.number(2, 2) : offset % 100;
    if (offset < 0 || minutes < 0) return false;
    moment.offset_hours = (sign == '-' ? -1 : 1) * (std::floor(offset / 100.0) + minutes / 60.0);
  }
  return text.done();
}

/// Months differ in length, and a few dates of a series may be absent.
bool are_evenly_spaced(const std::set<double>& days) {
  constexpr size_t kFewestDays = 5;
  if (days.size() < kFewestDays) return false;
  std::vector<double> steps;
  for (auto day = std::next(days.begin()); day != days.end(); ++day)
    steps.push_back(*day - *std::prev(day));
  std::ranges::sort(steps);
  const double usual = steps[steps.size() / 2];
  const size_t regular =
      std::ranges::count_if(steps, [&](double step) { return std::abs(step / usual - 1) < 0.12; });
  return 4 * regular >= 3 * steps.size() && steps.back() < 6 * usual;
}

}  // namespace

double Moment::days() const {
  return static_cast<double>(day.value_or(chrono::sys_days{}).time_since_epoch().count()) +
         (hour.value_or(0) - offset_hours.value_or(0)) / 24;
}

Moment Moment::on_clocks(std::span<const double> utc_offsets) const {
  // Where either side names no zone, both are taken to use the same clock.
  if (utc_offsets.empty()) return {day, hour};
  if (!offset_hours) return {day, hour, utc_offsets[0]};
  const auto is_same_zone = [&](double known) {
    return known == *offset_hours || std::abs(known - *offset_hours) == 1;
  };
  if (std::ranges::any_of(utc_offsets, is_same_zone)) return *this;
  const double moved = hour.value_or(0) + (utc_offsets[0] - *offset_hours);
  const int carried = static_cast<int>(std::floor(moved / 24));
  return {day ? std::optional(*day + chrono::days(carried)) : day, moved - 24 * carried,
          utc_offsets[0]};
}

double Moment::field(DateField::Part part) const {
  // Spreadsheets leave out a time of midnight.
  if (part == DateField::Part::hour) return hour.value_or(0);
  if (!day) return NAN;
  if (part == DateField::Part::elapsed || part == DateField::Part::gap) return days();
  if (part == DateField::Part::weekday) return chrono::weekday(*day).iso_encoding();
  const chrono::sys_days new_year{chrono::year_month_day(*day).year() / 1 / 1};
  return static_cast<double>((*day - new_year).count() + 1);
}

std::optional<Moment> parse_moment(std::string_view text, DateOrder order) {
  constexpr size_t kLongest = 60;
  if (text.size() > kLongest) return std::nullopt;
  const std::string lower = ascii_lower(trimmed(text));
  Moment moment;
  if (Scanner alone(lower); take_time(alone, moment)) return moment;
  Scanner scanner(lower);
  moment = {take_date(scanner, order)};
  const bool whole =
      moment.day && (scanner.done() || (scanner.skip(" ,t_-") && take_time(scanner, moment)));
  return whole ? std::optional(moment) : std::nullopt;
}

bool is_like_a_ratio(std::string_view text) {
  return text.size() > 2 && text.find(':') == text.size() - 2;
}

std::optional<double> parse_duration(std::string_view text) {
  constexpr size_t kLongestLead = 6;
  Scanner scanner(trimmed(text));
  const double sign = scanner.one_of("+-") == '-' ? -1 : 1;
  double seconds = scanner.number(1, kLongestLead);
  size_t parts = 1;
  for (; seconds >= 0 && parts < 3 && scanner.take(":"); ++parts) {
    const int part = scanner.number(1, 2);
    seconds = part < 0 || part > 59 ? -1 : 60 * seconds + part;
  }
  if (scanner.one_of(".,") != 0) {
    const size_t digits = scanner.digits_ahead();
    const int fraction = scanner.number(1, 9);
    if (fraction < 0 || seconds < 0) return std::nullopt;
    seconds += fraction / std::pow(10, digits);
  }
  return seconds >= 0 && parts > 1 && scanner.done() ? std::optional(sign * seconds) : std::nullopt;
}

DateEvidence::DateEvidence(const Column& column) {
  // So many words with few dates among them settle it.
  constexpr size_t kEnoughWords = 1000;
  std::set<double> days_by_day;
  std::set<double> days_by_month;
  for (const Cell cell : column.present_recoding().by_text) {
    if (words >= kEnoughWords && !are_dates()) return;
    if (column.kind(cell) != Text::Kind::word) continue;
    const std::string& typed = (*column.texts)[cell.text_index()].typed;
    const auto by_day = parse_moment(typed, DateOrder::day_first);
    const auto by_month = parse_moment(typed, DateOrder::month_first);
    ++words;
    moments += (by_day || by_month) && !is_like_a_ratio(typed) ? 1 : 0;
    day_first += by_day && !by_month ? 1 : 0;
    month_first += by_month && !by_day ? 1 : 0;
    if (!ambiguous && by_day && by_month && by_day->day != by_month->day) ambiguous = typed;
    if (day_first + month_first > 0 || !by_day || !by_month || !by_day->day) continue;
    days_by_day.insert(Moment{by_day->day}.days());
    days_by_month.insert(Moment{by_month->day}.days());
  }
  const bool even_by_day = are_evenly_spaced(days_by_day);
  if (day_first + month_first == 0 && even_by_day != are_evenly_spaced(days_by_month))
    order_by_spacing = even_by_day ? DateOrder::day_first : DateOrder::month_first;
}

std::optional<DateOrder> DateEvidence::order() const {
  if ((day_first > 0) == (month_first > 0)) return std::nullopt;
  return day_first > 0 ? DateOrder::day_first : DateOrder::month_first;
}

Column column_of_moments(const Column& column, DateOrder order,
                         const std::function<double(const Moment&)>& number) {
  Recoding recoding = column.present_recoding();
  recoding.keeps_numbers = false;
  for (Cell& cell : recoding.by_text) {
    const auto moment = cell.is_text() ? parse_moment(column.text(cell), order) : std::nullopt;
    cell = Cell(moment ? number(*moment) : NAN);
  }
  return {column.first, column.stride, column.type,
          column.owner, nullptr,       std::make_shared<Recoding>(std::move(recoding))};
}

}  // namespace growmlp
