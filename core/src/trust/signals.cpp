#include "trust/signals.hpp"

#include <algorithm>

#include "engine/tile_reader.hpp"
#include "export/probes.hpp"
#include "features/encoding.hpp"

namespace growmlp {

void for_each_signals(const Model& model, const Table& table,
                      const std::function<void(size_t row, std::span<const double>)>& visit) {
  const TableRows rows(model.schema, conformed(model.schema, table), TableRows::Targets::zero);
  std::vector<double> signals(model.network.shape.signal_count());
  size_t row = 0;
  for_each_row(rows, [&](auto inputs, auto, double, size_t) {
    std::ranges::copy(inputs, signals.begin());
    propagate(model.network.shape, model.network.weights, signals);
    visit(row++, signals);
  });
}

Table synthetic_table(const Model& model) {
  constexpr size_t kRows = 500;
  const exporting::Program program(model, NumberType::float64);
  return table_of(program, typical_rows(program, kRows, Random(0)));
}

}  // namespace growmlp
