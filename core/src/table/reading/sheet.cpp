#include "table/reading/sheet.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/reading/archive.hpp"

namespace growmlp::reading {
namespace {

constexpr size_t kLastSheetRow = 1U << 20U;
constexpr size_t kLastSheetColumn = 1U << 14U;
constexpr std::string_view kNoSavedValue =
    "has a formula with no saved value. Open the workbook in a spreadsheet program, and save it";

/// SIZE_MAX unless the whole text is a count.
size_t count_in(std::string_view text, int base = 10) {
  return parse_count<size_t>(text, base).value_or(SIZE_MAX);
}

std::string in_quotes(std::string_view text) {
  std::string cell = "\"";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

}  // namespace

void RichText::close(std::string_view name, std::string_view text) {
  if (name == "rPh") in_guide_ = false;
  if (name != "t" || in_guide_) return;
  // What XML cannot hold is written as _x000D_.
  constexpr size_t kEscape = 7;
  while (!text.empty()) {
    const bool escapes =
        text.starts_with("_x00") && text.size() >= kEscape && text[kEscape - 1] == '_';
    const size_t code = escapes ? count_in(text.substr(4, 2), 16) : 0;
    const bool is_ascii = code > 0 && code < 0x80;
    text_ += is_ascii ? static_cast<char>(code) : text[0];
    text.remove_prefix(is_ascii ? kEscape : 1);
  }
}

std::string RichText::take() { return std::string(trimmed(std::exchange(text_, {}))); }

SheetText::SheetText(const SheetContext& context, const std::string& source, size_t room)
    : context_(context),
      source_(source),
      room_(room),
      parser_(
          source, [this](const XmlElement& element) { open(element); },
          [this](std::string_view name, std::string_view text) { close(name, text); }) {}

void SheetText::open(const XmlElement& element) {
  inline_text_.open(element.name);
  if (element.name == "f") has_formula_ = true;
  if (element.name == "row") {
    const size_t number = element["r"].empty() ? row_.number + 1 : count_in(element["r"]);
    if (number <= row_.number || number > kLastSheetRow)
      fail("is followed by a row that is out of order");
    row_ = {number, 0, 0, 0};
    row_text_.clear();
    column_ = 0;
  }
  if (element.name != "c") return;
  size_t column = 0;
  for (const char letter : element["r"].substr(0, 4)) {
    if (letter >= 'A' && letter <= 'Z') column = 26 * column + (letter - 'A') + 1;
  }
  if (column == 0) column = column_ + 1;
  if (column <= column_ || column > kLastSheetColumn || row_.number <= last_row_)
    fail("is followed by a cell that is out of order");
  column_ = column;
  type_ = element["t"];
  const size_t style = element["s"].empty() ? 0 : count_in(element["s"]);
  style_ = style < context_.styles.size() ? context_.styles[style] : CellStyle::number;
  has_formula_ = false;
  value_.clear();
  inline_text_.take();
}

void SheetText::close(std::string_view name, std::string_view text) {
  inline_text_.close(name, text);
  if (name == "v") value_ = trimmed(text);
  if (name == "c") add_cell(cell_text());
  if (name == "row") end_row();
}

std::string SheetText::cell_text() {
  if (has_formula_) {
    if (value_.empty() && type_ != "str" && type_ != "inlineStr") fail(kNoSavedValue);
    if (first_formula_.empty()) first_formula_ = cell_name();
    has_computed_formula_ = has_computed_formula_ || value_ != "0";
  }
  const auto as_text = [](std::string_view text) { return text.empty() ? "" : in_quotes(text); };
  if (type_ == "inlineStr") return as_text(inline_text_.take());
  if (value_.empty()) return "";
  if (type_ == "b") return value_ == "0" || value_ == "false" ? "False" : "True";
  if (type_ == "s") {
    const size_t index = count_in(value_);
    if (index >= context_.shared_texts.size()) fail("refers to a text that the workbook lacks");
    return as_text(context_.shared_texts[index]);
  }
  const std::optional<double> number =
      type_.empty() || type_ == "n" ? parse_number(value_) : std::nullopt;
  if (!number) return in_quotes(value_);
  std::string text = shown(*number, style_, context_.from_1904);
  const size_t point = text.find('.');
  if (point == std::string::npos || text.find(':') != std::string::npos) return text;
  // With three places, it could be read as thousands.
  if (std::min(text.find_first_of("e%"), text.size()) == point + 4) text.insert(point + 4, "0");
  text[point] = context_.decimal;
  return context_.decimal == ',' ? in_quotes(text) : text;
}

void SheetText::add_cell(std::string_view text) {
  if (text.empty()) return;
  if (column_ <= row_.end_column || row_.number <= last_row_) fail("is out of order");
  if (row_.end_column == 0) row_.first_column = row_.end_column = column_;
  row_text_.append(column_ - std::exchange(row_.end_column, column_), ',').append(text);
  if (row_text_.size() > kLongestRecord)
    fail(fmt::format("is in a row of over {} MB", kLongestRecord / 1'000'000));
}

void SheetText::end_row() {
  if (row_text_.empty()) return;
  if (row_text_.size() > room_) refuse_expansion(source_);
  room_ -= row_.bytes = row_text_.size();
  rows_.append({reinterpret_cast<const char*>(&row_), sizeof row_});
  rows_.append(std::exchange(row_text_, {}));
  first_column_ = std::min(first_column_, row_.first_column);
  end_column_ = std::max(end_column_, row_.end_column);
  last_row_ = row_.number;
}

Bytes SheetText::finish() {
  // Some writers save 0 for every formula.
  if (context_.uncomputed && !first_formula_.empty() && !has_computed_formula_)
    throw InputError(fmt::format("{}: cell {} {}.", source_, first_formula_, kNoSavedValue));
  if (last_row_ == 0) throw InputError(source_ + ": the sheet is empty.");
  if (last_row_ * (end_column_ - first_column_) > room_) refuse_expansion(source_);
  const Bytes rows = rows_.finish();
  const std::string commas(end_column_ - first_column_, ',');
  const std::string_view all = commas;
  Spool text;
  size_t line = 1;
  for (std::string_view rest = rows.view; !rest.empty(); ++line) {
    RowSpan row{};
    std::memcpy(&row, rest.data(), sizeof row);
    // A line's number is its row's. A blank one within the table is a row of missing values.
    for (const bool within = line > 1; line < row.number; ++line)
      text.append((within ? commas : "") + '\n');
    text.append(all.substr(0, row.first_column - first_column_));
    text.append(rest.substr(sizeof row, row.bytes));
    text.append(all.substr(0, end_column_ - row.end_column));
    text.append("\n");
    rest.remove_prefix(sizeof row + row.bytes);
  }
  return text.finish();
}

std::string SheetText::cell_name() const {
  std::string letters;
  for (size_t rest = std::max<size_t>(column_, 1); rest > 0; rest = (rest - 1) / 26)
    letters.insert(letters.begin(), static_cast<char>('A' + (rest - 1) % 26));
  return letters + std::to_string(row_.number);
}

void SheetText::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: cell {} {}.", source_, cell_name(), cause));
}

}  // namespace growmlp::reading
