#include "frontend/array_table.hpp"

#include <cmath>
#include <utility>

#include "growmlp/error.hpp"
#include "table/cells.hpp"

namespace growmlp {
namespace {

template <class Real>
Column borrowed(const ArrayColumn<Real>& values, Column::Type type) {
  return {reinterpret_cast<const std::byte*>(values.first),
          static_cast<size_t>(values.stride) * sizeof(Real), type, values.owner};
}

}  // namespace

ArrayTable::ArrayTable(bool named) : cells_(std::make_shared<Cells>("X", Runs{}, named)) {}

void ArrayTable::add_numbers(const std::string& name, const ArrayColumn<double>& values) {
  cells_->add(name, borrowed(values, Column::Type::float64), values.size);
}

void ArrayTable::add_numbers(const std::string& name, const ArrayColumn<float>& values) {
  cells_->add(name, borrowed(values, Column::Type::float32), values.size);
}

void ArrayTable::add_sparse(const std::string& name, size_t rows,
                            const ArrayColumn<std::int64_t>& places,
                            const ArrayColumn<double>& values) {
  if (rows > UINT32_MAX) throw InputError("A sparse matrix may have at most 4 billion rows.");
  const auto cells = std::make_shared<SparseCells>();
  for (std::ptrdiff_t k = 0; std::cmp_less(k, values.size); ++k) {
    cells->rows.push_back(places.first[k * places.stride]);
    cells->values.push_back(values.first[k * values.stride]);
  }
  cells_->add(name, {.type = Column::Type::float64, .sparse = cells}, rows);
}

void ArrayTable::add_texts(const std::string& name, const std::vector<std::string>& texts,
                           const ArrayColumn<std::int64_t>& codes) {
  Table distinct(cells_->source());
  distinct.add_text_column(name, texts);
  std::vector<Cell> coded(codes.size);
  for (size_t row = 0; row < codes.size; ++row) {
    const std::int64_t code = codes.first[static_cast<std::ptrdiff_t>(row) * codes.stride];
    coded[row] = code < 0 ? Cell(NAN) : distinct.cells().at(0, code);
  }
  cells_->add(name,
              column_of(std::move(coded), Column::Type::cell, distinct.cells().column(0).texts),
              codes.size);
}

Table ArrayTable::table() const { return Table(*cells_); }

std::vector<double> column_numbers(const Table& table, const std::string& name) {
  std::vector<double> numbers(table.rows());
  table.cells().read_numbers(table.find(name), 0, numbers);
  return numbers;
}

}  // namespace growmlp
