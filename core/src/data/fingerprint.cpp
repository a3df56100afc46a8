#include "data/fingerprint.hpp"

#include "data/cells.hpp"

namespace growmlp {

Fingerprint& Fingerprint::add(std::string_view text) {
  for (const char letter : text) add(std::uint64_t{static_cast<unsigned char>(letter)});
  return add(std::uint64_t{text.size()});
}

Fingerprint& Fingerprint::add(const Table& table) {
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
  for (size_t c = 0; c < columns.size(); ++c) add(table.name(c)).add(columns[c].value());
  return *this;
}

}  // namespace growmlp
