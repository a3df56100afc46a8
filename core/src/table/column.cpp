#include "table/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "support/amounts.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

// In lower case.
constexpr std::array<std::string_view, 10> kMissingMarks{"",  "na",   "n/a",  "nan",  "-nan",
                                                         "?", "null", "#n/a", "<na>", "\\n"};
constexpr std::array<std::string_view, 5> kDashes{"-", "--", ".", "none", "missing"};
constexpr std::string_view kUnkeptWord = "(one of over a million different texts)";

/// For a short decimal, as most cells of a large file are, and NaN for any other text. It is
/// quicker than std::from_chars, and gives the same: up to 15 digits and their power of ten are
/// exact, so only the division rounds.
double read_short_number(std::string_view text, char decimal) {
  static constexpr std::array kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.empty()) return NAN;
  const auto signs = static_cast<size_t>(text[0] == '-');
  text.remove_prefix(signs);
  if (text.size() >= kPowers.size()) return NAN;
  std::int64_t digits = 0;
  size_t end = 0;
  const auto take_digits = [&] {
    for (; end < text.size() && is_digit(text[end]); ++end)
      digits = 10 * digits + (text[end] - '0');
    return end;
  };
  const size_t whole = take_digits();
  size_t places = 0;
  if (end + 1 < text.size() && text[end] == decimal) {
    ++end;
    places = take_digits() - whole - 1;
  }
  if (whole == 0 || end < text.size()) return NAN;
  const double size = static_cast<double>(digits) / kPowers[places];
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | signs << 63U);
}

/// Whether printing a short number surely gives its text again.
bool is_plainly_spelt(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const size_t mark = text.find_first_of(".,");
  if (text[0] == '0' && text.size() > 1 && mark != 1) return false;
  return mark == std::string_view::npos ||
         (text[mark] == '.' && text.back() != '0' && !text.starts_with("0.0000"));
}

Text read_affixed(std::string_view typed, const CellForm& form) {
  const auto [label, number, unit] = split_affixes(typed);
  if (!label.empty() && label != form.affixes.label) return {std::string(typed)};
  Text text = read_text(number, form.notation);
  text.typed = typed;
  if (!unit.empty()) text.unit = unit;
  // Only zero is the same in any unit.
  const bool lacks_unit = text.unit.empty() && text.number != 0;
  if (text.kind == Text::Kind::number && (form.affixes.unit.empty() ? !unit.empty() : lacks_unit))
    return {text.typed, Text::Kind::word, NAN, lacks_unit ? "none" : text.unit};
  return text;
}

template <class Stored, class Wanted>
void gather_as(const std::byte* from, size_t stride, size_t count, Wanted* to) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    Stored value{};
    std::memcpy(&value, from + i * stride, sizeof value);
    to[i] = Wanted(value);
  }
}

template <class Wanted>
void spread_out(const SparseCells& cells, size_t row, size_t count, Wanted* to) {
  std::fill_n(to, count, Wanted(0.0));
  for (size_t k = std::ranges::lower_bound(cells.rows, row) - cells.rows.begin();
       k < cells.rows.size() && cells.rows[k] < row + count; ++k)
    to[cells.rows[k] - row] = Wanted(cells.values[k]);
}

}  // namespace

Text read_text(std::string_view typed, Notation notation) {
  if (const auto amount = parse_amount(typed, notation))
    return {std::string(typed), Text::Kind::number, amount->value, std::string(amount->unit)};
  constexpr size_t kLongestMark = 8;
  const std::string lower = ascii_lower(trimmed(typed).substr(0, kLongestMark));
  const bool missing = std::ranges::count(kMissingMarks, lower) > 0 || is_spreadsheet_error(typed);
  return {std::string(typed), missing                                  ? Text::Kind::missing
                              : std::ranges::count(kDashes, lower) > 0 ? Text::Kind::dash
                                                                       : Text::Kind::word};
}

bool is_amounts_sign(std::string_view unit) {
  return parse_amount(fmt::format("1 {}", unit), {}).has_value();
}

bool is_spreadsheet_error(std::string_view text) {
  // Each language has its own words, all in capitals.
  constexpr auto kUnmarked =
      std::to_array<std::string_view>({"#NV", "#N/B", "#N/D", "#N/V", "#GETTING_DATA"});
  constexpr size_t kLongest = 20;
  if (text.starts_with("Err:"))
    return text.size() == 7 && std::ranges::all_of(text.substr(4), is_digit);
  if (!text.starts_with('#') || text.size() < 3 || text.size() > kLongest) return false;
  return std::ranges::count(kUnmarked, text) > 0 ||
         ((text.ends_with('!') || text.ends_with('?')) && !is_digit(text[1]) &&
          std::ranges::none_of(text, [](char letter) { return letter >= 'a' && letter <= 'z'; }));
}

Cell Texts::encode(std::string_view typed) {
  const double value = read_short_number(typed, form_.notation.decimal);
  return !std::isnan(value) && is_bare_ && (size() >= most_spellings_ || is_plainly_spelt(typed))
             ? Cell(value)
             : encode_other(typed);
}

Cell Texts::encode_other(std::string_view typed) {
  if (form_.affixes.stamped) typed = without_stamp(typed);
  const bool affixed = form_.affixes.surround_numbers();
  if (const auto number =
          size() < most_spellings_ || affixed ? std::nullopt : parse_number(typed, form_.notation))
    return Cell(*number);
  if (const auto found = indices_.find(typed); found != indices_.end())
    return Cell::of_text(found->second);
  if (!is_text(typed)) return refused();
  return adopt(affixed ? read_affixed(typed, form_) : read_text(typed, form_.notation));
}

bool Texts::adopt_unit(const Texts& other) {
  if (unit_.empty()) unit_ = other.unit_;
  return other.unit_.empty() || is_same_unit(unit_, other.unit_);
}

Cell Texts::adopt(Text read) {
  if (unit_.empty() && read.kind == Text::Kind::number) unit_ = read.unit;
  if (!read.unit.empty() && !is_same_unit(read.unit, unit_))
    read = {read.typed, Text::Kind::word, NAN, read.unit};
  if (const auto found = indices_.find(read.typed); found != indices_.end()) {
    // Under two decimal marks, one spelling can be two numbers.
    const bool differs =
        read.kind == Text::Kind::number && texts_[found->second]->number != read.number;
    return differs ? Cell(read.number) : Cell::of_text(found->second);
  }
  // An older model may have amounts as its levels, so that many keep their spelling.
  if (read.kind == Text::Kind::number && size() >= std::max(most_spellings_, kMostIndicators))
    return Cell(read.number);
  if (overflowed()) return Cell::of_text(kMostTexts);
  if (size() == kMostTexts) read = read_text(kUnkeptWord);
  const Text& text = *texts_.emplace_back(std::make_unique<Text>(std::move(read)));
  indices_.emplace(text.typed, size() - 1);
  return Cell::of_text(size() - 1);
}

bool Texts::overflowed() const { return size() > kMostTexts; }

Cell Recoding::operator()(Cell cell) const {
  if (cell.is_text()) return by_text[cell.text_index()];
  if (!keeps_numbers || std::ranges::count(missing_numbers, cell.number()) > 0) return Cell(NAN);
  return Cell(std::clamp(cell.number(), least, most));
}

Recoding Column::present_recoding() const {
  if (recoding) return *recoding;
  Recoding same;
  for (std::uint32_t index = 0; texts && index < texts->size(); ++index)
    same.by_text.push_back(Cell::of_text(index));
  return same;
}

void Column::gather(size_t row, size_t count, Cell* cells) const {
  const std::byte* from = first + row * stride;
  if (type == Type::float32) gather_as<float>(from, stride, count, cells);
  if (type == Type::float64) {
    sparse ? spread_out(*sparse, row, count, cells) : gather_as<double>(from, stride, count, cells);
  }
  if (type == Type::cell) gather_as<Cell>(from, stride, count, cells);
  if (recoding) std::transform(cells, cells + count, cells, std::cref(*recoding));
}

bool Column::gather_numbers(size_t row, size_t count, double* numbers) const {
  const std::byte* from = first + row * stride;
  if (sparse) {
    spread_out(*sparse, row, count, numbers);
  } else {
    (type == Type::float32 ? gather_as<float, double> : gather_as<double, double>)(from, stride,
                                                                                   count, numbers);
  }
  for (size_t i = 0; recoding && i < count; ++i) {
    numbers[i] =
        (*recoding)(type == Type::cell ? std::bit_cast<Cell>(numbers[i]) : Cell(numbers[i]))
            .number();
  }
  // Only an exponent of all ones carries into the top bit.
  constexpr std::uint64_t kExponent = 0x7FF0000000000000;
  constexpr std::uint64_t kExponentStep = 0x0010000000000000;
  std::uint64_t carries = 0;
  for (size_t i = 0; i < count; ++i)
    carries |= (std::bit_cast<std::uint64_t>(numbers[i]) & kExponent) + kExponentStep;
  return carries >> 63U == 0;
}

void Column::prefetch(size_t row, size_t count, size_t share, size_t shares) const {
  constexpr size_t kCacheLine = 64;
  if (stride <= sizeof(Cell)) return;
  const size_t bytes = count * stride / shares;
  // A number, since it may lie past the end.
  const auto start = reinterpret_cast<std::uintptr_t>(first) + row * stride + share * bytes;
  for (auto address = start; address < start + bytes; address += kCacheLine)
    __builtin_prefetch(reinterpret_cast<void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

std::string Column::text(Cell cell) const {
  if (cell.is_text()) return (*texts)[cell.text_index()].typed;
  return std::isnan(cell.number()) ? "" : fmt::format("{}", cell.number());
}

}  // namespace growmlp
