#include "table/affixes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "support/text.hpp"
#include "table/notation.hpp"

namespace growmlp {
namespace {

bool starts_word(char byte) { return is_letter(byte) || static_cast<unsigned char>(byte) >= 0x80; }

/// Up to and with its mark, or else 0.
size_t label_length(std::string_view cell) {
  const size_t end = cell.find_last_of(":=>");
  if (end == std::string_view::npos || !starts_word(cell[0])) return 0;
  if (cell[end] == '>') return cell[end - 1] == '-' ? end + 1 : 0;
  // As in "Mon 14:30", the colon of a clock ends no label.
  const size_t before = cell.find_last_not_of("0123456789", end - 1);
  const bool in_clock = cell[end] == ':' && before + 1 < end && !starts_word(cell[before]) &&
                        cell[before] != '_' && end + 1 < cell.size() && is_digit(cell[end + 1]);
  return in_clock ? 0 : end + 1;
}

/// Such as kW, °C, m/s^2 or fl oz.
bool is_unit(std::string_view text) {
  constexpr size_t kLongest = 20;
  // Ordinals, clocks and dates.
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"st", "nd", "rd", "th", "am", "pm", "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug",
       "sep", "oct", "nov", "dec"});
  const bool opens = !text.empty() &&
                     (starts_word(text[0]) || text[0] == '%' || text[0] == '$' || text[0] == '"' ||
                      (text[0] == '/' && text.size() > 1 && starts_word(text[1])));
  // Its only digits are powers.
  for (size_t i = 1; opens && i < text.size(); ++i) {
    const bool is_power = std::string_view("ms^-").find(text[i - 1]) != std::string_view::npos;
    if (is_digit(text[i]) && !(is_power && text[i] >= '1' && text[i] <= '3')) return false;
  }
  return opens && text.size() <= kLongest && std::ranges::count(text, ' ') <= 1 &&
         std::ranges::count(kOthers, ascii_lower(text)) == 0;
}

std::string singular(std::string_view unit) {
  // The s of ms or m/s is no plural.
  if (unit.size() > 2 && unit.ends_with('s') && is_letter(unit[unit.size() - 2]))
    unit.remove_suffix(1);
  return normal_form(unit);
}

/// Counts texts by a key, and keeps the first spelling of each.
class Spellings {
 public:
  void add(std::string key, std::string_view spelling) {
    ++counts_.try_emplace(std::move(key), 0, spelling).first->second.first;
  }
  size_t size() const { return counts_.size(); }
  std::pair<size_t, std::string_view> commonest() const {
    return std::ranges::max_element(counts_, {}, [](auto& each) { return each.second.first; })
        ->second;
  }

 private:
  std::map<std::string, std::pair<size_t, std::string_view>> counts_;
};

}  // namespace

std::string_view without_stamp(std::string_view cell) {
  const size_t end = cell.find_first_not_of("0123456789:.,/T -");
  const bool stamped = end != std::string_view::npos && end > 0 && cell[end] == '>' &&
                       cell[end - 1] == '-' &&
                       cell.substr(0, end).find(':') != std::string_view::npos;
  return stamped ? trimmed(cell.substr(end + 1)) : cell;
}

AffixedNumber split_affixes(std::string_view cell) {
  constexpr size_t kLongest = 100;
  cell = trimmed(cell);
  if (cell.size() > kLongest || is_spreadsheet_error(cell)) return {{}, cell, {}};
  const size_t length = label_length(cell);
  const std::string_view label = cell.substr(0, length);
  const std::string_view rest = trimmed(cell.substr(length));
  // The number ends at a digit, and the longest wins, as in "1e3 Pa" and "1 250 kg".
  for (size_t end = rest.size(); end > 0; --end) {
    if (end < rest.size() && (!is_digit(rest[end - 1]) || is_digit(rest[end]))) continue;
    std::string_view unit = trimmed(rest.substr(end));
    for (const std::string_view space : {"\u00A0", "\u202F", "\u2009"}) {
      if (unit.starts_with(space)) unit.remove_prefix(space.size());
    }
    if ((unit.empty() || is_unit(unit)) && loose_kind(rest.substr(0, end)) == Text::Kind::number)
      return {label, rest.substr(0, end), unit};
  }
  return {label, rest, {}};
}

bool is_same_unit(std::string_view one, std::string_view other) {
  return one == other || singular(one) == singular(other);
}

Affixes find_affixes(std::span<const std::string_view> cells) {
  // So few different numbers lose nothing as levels, and more units than this are names.
  constexpr size_t kFewNumbers = 10;
  constexpr size_t kMostUnits = 8;
  std::set<std::string_view> distinct;
  size_t stamps = 0;
  for (const std::string_view cell : cells) {
    const std::string_view rest = without_stamp(cell);
    stamps += rest.size() < cell.size() ? 1 : 0;
    if (!parse_number(rest)) distinct.insert(rest);
  }
  Affixes found{.stamped = 2 * stamps > cells.size()};
  if (distinct.empty() || (stamps > 0 && !found.stamped)) return found;
  for (const std::string_view cell : cells) distinct.insert(without_stamp(cell));
  Spellings labels;
  Spellings units;
  std::set<std::string_view> numbers;
  size_t affixed = 0;
  size_t others = 0;
  bool like_codes = true;
  for (const std::string_view cell : distinct) {
    const auto [label, number, unit] = split_affixes(cell);
    const Text::Kind kind = loose_kind(number);
    if (kind == Text::Kind::missing || kind == Text::Kind::dash) continue;
    if (kind == Text::Kind::word || (label.empty() && unit.empty())) {
      ++others;
      continue;
    }
    ++affixed;
    labels.add(std::string(label), label);
    units.add(singular(unit), unit);
    numbers.insert(number);
    like_codes = like_codes && unit.size() == 1 &&
                 std::ranges::all_of(cell.substr(0, cell.size() - 1), is_digit);
  }
  if (affixed == 0) return found;
  const bool uniform = others == 0 && labels.size() == 1 && units.size() == 1;
  const bool mostly = numbers.size() > kFewNumbers && affixed > others &&
                      10 * labels.commonest().first >= 9 * affixed &&
                      units.size() <= (like_codes ? 1 : kMostUnits);
  if (!uniform && !mostly) return found;
  found.label = labels.commonest().second;
  found.unit = units.commonest().second;
  return found;
}

}  // namespace growmlp
