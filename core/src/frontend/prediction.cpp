#include "frontend/prediction.hpp"

#include <algorithm>

#include "features/encoding.hpp"
#include "features/exposure.hpp"
#include "growmlp/error.hpp"
#include "model/blocks.hpp"
#include "table/cells.hpp"
#include "windows/recordings.hpp"

namespace growmlp {

Table checked_inputs(const Model& model, const Table& table, const WarningHandler& warn) {
  Table named = conformed(model.schema, table, warn);
  inspect_inputs(model.schema, named, warn);
  if (model.schema.exposure) exposure_factors(model.schema, named);
  return named;
}

void check_scorable(const Schema& schema, const Table& table, const Hardware& hardware) {
  const Network blank(Architecture(schema.inputs.size(), {{schema.outputs(), Activation::linear}}));
  score(with_exposure_input({schema, blank}), table, hardware);
}

void visit_in_blocks(const Model& model, const Table& table,
                     const std::function<void(const Table&)>& visit) {
  table.rows() == 0 ? visit(table) : for_each_block(model, table, visit);
}

std::vector<double> last_hidden_states(const Model& model, const Table& table,
                                       const Hardware& hardware, const WarningHandler& warn) {
  const Table named = checked_inputs(model, table, warn);
  const auto hidden = model.network.shape.hidden();
  for (size_t layer = hidden.size(); layer-- > 0;) {
    if (hidden[layer].units > 0) return hidden_states(model, named, layer, hardware);
  }
  const MemoryRows rows = in_memory(TableRows(model.schema, named, TableRows::Targets::zero));
  std::vector<double> inputs;
  for (size_t row = 0; row < rows.rows(); ++row)
    std::ranges::copy(rows.inputs_of(row), std::back_inserter(inputs));
  return inputs;
}

std::vector<double> first_rows(const Table& windows) {
  std::vector<double> rows(windows.rows());
  windows.cells().read_numbers(windows.find(kFirstRow), 0, rows);
  return rows;
}

void refuse_strictly(const std::string& warning) {
  throw InputError("--strict refuses what would be a warning: " + warning);
}

}  // namespace growmlp
