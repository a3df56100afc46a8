#include "growmlp/table.hpp"

#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/notation.hpp"

namespace growmlp {

Table::Table(std::string source) : Table(Cells(std::move(source))) {}
Table::Table(Cells cells) : cells_(std::make_shared<Cells>(std::move(cells))) {}

Cells& Table::own_cells() {
  if (cells_.use_count() > 1) cells_ = std::make_shared<Cells>(*cells_);
  return *cells_;
}

void Table::add_column(std::string name, std::vector<double> numbers) {
  const size_t length = numbers.size();
  own_cells().add(std::move(name), column_of(std::move(numbers), Column::Type::float64), length);
}

void Table::add_text_column(std::string name, const std::vector<std::string>& cells) {
  const auto texts = std::make_shared<Texts>(form_of(cells));
  std::vector<Cell> coded;
  for (const std::string& typed : cells) {
    const Cell cell = texts->encode(typed);
    if (cell.key() == Texts::refused().key()) {
      throw InputError(fmt::format("{}, row {}, column {}: this is not UTF-8 text.", source(),
                                   coded.size() + 1, quote(name)));
    }
    coded.push_back(cell);
  }
  own_cells().add(std::move(name), column_of(std::move(coded), Column::Type::cell, texts),
                  cells.size());
}

const std::string& Table::source() const { return cells_->source(); }
size_t Table::rows() const { return cells_->stored_rows().size(); }
size_t Table::columns() const { return cells_->names().size(); }
const std::string& Table::name(size_t column) const { return cells_->names().at(column); }
std::string Table::place(size_t column, size_t row) const { return cells_->place(column, row); }

size_t Table::find(std::string_view name) const {
  if (const auto column = cells_->position(name)) return *column;
  throw InputError(fmt::format("{}: there is no column {}. The columns are {}.", source(),
                               quote(name), quote_all(cells_->names())));
}

std::string Table::text(size_t column, size_t row) const {
  const Cell cell = cells_->at(column, row);
  return cells_->column(column).text(cell);
}

double Table::number(size_t column, size_t row) const {
  const Cell cell = cells_->at(column, row);
  const double value = cells_->column(column).number(cell);
  if (!std::isfinite(value)) cells_->refuse_as_number(column, row);
  return value;
}

Table Table::select(std::span<const size_t> rows) const {
  Runs stored;
  for (const size_t row : rows) stored.append(cells_->stored_rows()[row]);
  return cells_->with_rows(std::move(stored));
}

Table Table::slice(size_t first, size_t count) const {
  if (first > rows() || count > rows() - first)
    throw std::out_of_range("the table has no such row");
  Runs stored;
  cells_->stored_rows().for_each(first, count,
                                 [&](size_t row, size_t length) { stored.append(row, length); });
  return cells_->with_rows(std::move(stored));
}

}  // namespace growmlp
