#include "table/cells.hpp"

#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/fingerprint.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/notation.hpp"

namespace growmlp {

void Runs::append(size_t value, size_t count) {
  if (count == 0) return;
  if (runs_.empty() || runs_.back().value + (size_ - runs_.back().index) != value)
    runs_.push_back({size_, value});
  size_ += count;
}

size_t Runs::operator[](size_t index) const {
  if (index >= size_) throw std::out_of_range("the table has no such row");
  const Run& run = std::ranges::upper_bound(runs_, index, {}, &Run::index)[-1];
  return run.value + (index - run.index);
}

Cells::Cells(std::string source, Runs lines, bool named)
    : source_(std::move(source)), named_(named), lines_(std::make_shared<Runs>(std::move(lines))) {}

void Cells::add(std::string name, Column column, size_t rows) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}, column {}: {}.", source_, quote(name), cause));
  };
  if (columns_.empty() && stored_rows_.size() == 0) stored_rows_.append(0, rows);
  if (rows != stored_rows_.size())
    refuse(fmt::format("it has {} rows, but the others have {}", rows, stored_rows_.size()));
  stored_rows_.for_each(0, rows, [&](size_t first, size_t count) {
    if (first != 0 || count != rows) refuse("it cannot be added to a selection of rows");
  });
  if (columns_.size() == kMostColumns) refuse(too_many_columns());
  if (!is_text(name)) refuse("the name is not UTF-8 text");
  if (!positions_.emplace(name, columns_.size()).second) refuse("another column has this name");
  if (normal_form(name) != name) normal_positions_.emplace(normal_form(name), columns_.size());
  names_.push_back(std::move(name));
  columns_.push_back(std::move(column));
}

void Cells::add_derived(const std::string& name, Column column) {
  const auto [place, is_new] = positions_.emplace(name, columns_.size());
  if (!is_new) return replace(place->second, std::move(column));
  names_.push_back(name);
  columns_.push_back(std::move(column));
  ++derived_;
}

Table Cells::with_rows(Runs stored_rows) const {
  Cells selection = *this;
  selection.stored_rows_ = std::move(stored_rows);
  return Table(std::move(selection));
}

Table Cells::with_names(const std::vector<std::string>& names) const {
  Cells renamed = *this;
  renamed.named_ = true;
  renamed.names_ = names;
  renamed.positions_.clear();
  for (size_t column = 0; column < names.size(); ++column)
    renamed.positions_[names[column]] = column;
  return Table(std::move(renamed));
}

std::optional<size_t> Cells::position(std::string_view name) const {
  const auto found = positions_.find(name);
  if (found != positions_.end()) return found->second;
  if (const auto same = normal_positions_.find(normal_form(name)); same != normal_positions_.end())
    return same->second;
  if (const auto same = positions_.find(normal_form(name)); same != positions_.end())
    return same->second;
  // As in NumPy, -1 is the last.
  const double back = named_ ? 0 : -parse_number(name).value_or(0);
  if (back < 1 || back > static_cast<double>(columns_.size()) || back != std::round(back))
    return std::nullopt;
  return columns_.size() - static_cast<size_t>(back);
}

size_t Cells::line(size_t row) const {
  return lines_->size() > 0 ? (*lines_)[stored_rows_[row]] : stored_rows_[row] + 1;
}

std::string Cells::place(size_t column, size_t row) const {
  const std::string& own = parts_ ? std::ranges::upper_bound(*parts_, stored_rows_[row], {},
                                                             &Parts::value_type::first)[-1]
                                        .second
                                  : source_;
  return fmt::format("{}, {} {}, column {}", own, lines_->size() > 0 ? "line" : "row", line(row),
                     quote(names_.at(column)));
}

void Cells::read(size_t column, size_t first, std::span<Cell> cells) const {
  Cell* next = cells.data();
  stored_rows_.for_each(first, cells.size(), [&](size_t stored, size_t count) {
    columns_[column].gather(stored, count, next);
    next += count;
  });
}

Cell Cells::at(size_t column, size_t row) const {
  Cell cell;
  columns_.at(column).gather(stored_rows_[row], 1, &cell);
  return cell;
}

bool Cells::read_finite(size_t column, size_t first, std::span<double> numbers) const {
  const Column& own = columns_[column];
  double* next = numbers.data();
  bool finite = true;
  stored_rows_.for_each(first, numbers.size(), [&](size_t stored, size_t count) {
    finite = own.gather_numbers(stored, count, next) && finite;
    if (count == kBlockRows) own.prefetch(stored + count, count, column, columns_.size());
    next += count;
  });
  return finite;
}

void Cells::read_numbers(size_t column, size_t first, std::span<double> numbers) const {
  if (read_finite(column, first, numbers)) return;
  const Column& own = columns_[column];
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (std::isfinite(numbers[i])) continue;
    const Cell cell =
        own.type == Column::Type::cell ? std::bit_cast<Cell>(numbers[i]) : Cell(numbers[i]);
    numbers[i] = own.number(cell);
    if (std::isinf(numbers[i]) || own.kind(cell) == Text::Kind::word)
      refuse_as_number(column, first + i);
  }
}

void Cells::refuse_as_number(size_t column, size_t row) const {
  const Column& own = columns_[column];
  const Cell cell = at(column, row);
  const std::string text = own.text(cell);
  const std::string cause =
      own.kind(cell) == Text::Kind::number ? "is infinite. Correct it or empty it"
      : own.kind(cell) != Text::Kind::word ? "is a missing value. Fill it in"
      : !(*own.texts)[cell.text_index()].unit.empty()
          ? fmt::format(
                "is in another unit than the column's other numbers, which have {}. Convert it",
                own.texts->unit().empty() ? "none" : quote(own.texts->unit()))
      : loose_kind(text) == Text::Kind::number
          ? "is not written like the numbers above it. Correct it, or give --decimal"
          : "is not a number. Correct it or empty it";
  throw InputError(fmt::format("{}: {} {}.", place(column, row), quote(text), cause));
}

std::uint64_t fingerprint(const Table& table) {
  std::vector<Fingerprint> columns(table.columns());
  std::array<Cell, Cells::kBlockRows> block;
  for (size_t first = 0; first < table.rows(); first += block.size()) {
    const auto cells = std::span(block).first(std::min(block.size(), table.rows() - first));
    for (size_t c = 0; c < columns.size(); ++c) {
      table.cells().read(c, first, cells);
      const Column& column = table.cells().column(c);
      for (const Cell cell : cells) {
        const double number = column.number(cell);
        std::isnan(number) ? columns[c].add(column.text(cell)) : columns[c].add(number);
      }
    }
  }
  Fingerprint whole;
  for (size_t c = 0; c < columns.size(); ++c) whole.add(table.name(c)).add(columns[c].value());
  return whole.value();
}

}  // namespace growmlp
