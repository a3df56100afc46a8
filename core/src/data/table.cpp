#include "growmlp/table.hpp"

#include <fmt/core.h>

#include <cmath>

#include "data/text.hpp"
#include "growmlp/error.hpp"

namespace growmlp {

void TextCells::push_back(std::string_view cell) {
  text_ += cell;
  ends_.push_back(text_.size());
}

std::string_view TextCells::operator[](size_t row) const {
  const size_t begin = row == 0 ? 0 : ends_[row - 1];
  return std::string_view(text_).substr(begin, ends_[row] - begin);
}

Table::Table(std::string source, std::vector<size_t> lines)
    : source_(std::move(source)), lines_(std::move(lines)), rows_(lines_.size()) {}

void Table::add_column(std::string name, std::vector<double> numbers) {
  const size_t length = numbers.size();
  add({std::move(name), std::move(numbers)}, length);
}

void Table::add_column(std::string name, TextCells cells) {
  const size_t length = cells.size();
  add({std::move(name), std::move(cells)}, length);
}

void Table::add(Column column, size_t length) {
  if (columns_.empty() && lines_.empty()) rows_ = length;
  if (length != rows_) {
    throw InputError(fmt::format("{}: column {} has {} rows, but the others have {}.", source_,
                                 quote(column.name), length, rows_));
  }
  if (!is_utf8(column.name)) {
    throw InputError(fmt::format("{}, column {}: the name {} is not UTF-8 text. Save it as UTF-8.",
                                 source_, columns() + 1, quote(column.name)));
  }
  columns_.push_back(std::move(column));
}

size_t Table::find(std::string_view name) const {
  std::optional<size_t> found;
  for (size_t column = 0; column < columns(); ++column) {
    if (columns_[column].name != name) continue;
    if (found) {
      throw InputError(fmt::format("{}: columns {} and {} are both named {}. Rename one.", source_,
                                   *found + 1, column + 1, quote(name)));
    }
    found = column;
  }
  if (found) return *found;
  constexpr size_t kListed = 12;
  std::string list;
  for (size_t column = 0; column < std::min(columns(), kListed); ++column) {
    list += (column == 0 ? "" : ", ") + quote(columns_[column].name);
  }
  throw InputError(fmt::format("{}: there is no column {}. The columns are {}{}.", source_,
                               quote(name), list, columns() > kListed ? " and more" : ""));
}

std::string Table::text(size_t column, size_t row) const {
  const auto& cells = columns_[column].cells;
  if (const auto* text = std::get_if<TextCells>(&cells)) return std::string((*text)[row]);
  return fmt::format("{}", std::get<std::vector<double>>(cells)[row]);
}

std::optional<double> Table::try_number(size_t column, size_t row) const {
  const auto& cells = columns_[column].cells;
  if (const auto* text = std::get_if<TextCells>(&cells)) return parse_number((*text)[row]);
  const double value = std::get<std::vector<double>>(cells)[row];
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

double Table::number(size_t column, size_t row) const {
  if (const auto value = try_number(column, row)) return *value;
  const std::string cell = text(column, row);
  throw InputError(
      fmt::format("{}: {}. Correct it or leave the column out.", place(column, row),
                  cell.empty() ? "the cell is empty" : quote(cell) + " is not a finite number"));
}

std::string Table::place(size_t column, size_t row) const {
  return fmt::format("{}, {} {}, column {}", source_, lines_.empty() ? "row" : "line",
                     lines_.empty() ? row + 1 : lines_[row], quote(name(column)));
}

}  // namespace growmlp
