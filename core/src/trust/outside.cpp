#include "features/matching.hpp"
#include "growmlp/explain.hpp"
#include "trust/relations.hpp"

namespace growmlp {

std::vector<std::uint8_t> outside_training(const Model& model, const Table& table) {
  const Table named = conformed(model.schema, table);
  std::vector<std::uint8_t> flags(named.rows());
  for (const InputGroup& group : group_inputs(model.schema, named)) {
    const Column& column = named.cells().column(group.column);
    const Bounds range = ordinary_range(group.variables[0]);
    named.cells().for_each(group.column, [&](size_t row, Cell cell) {
      const double value = column.number(cell);
      const size_t level = group.index ? (*group.index)(cell) : 0;
      const bool missing = group.index ? level == LabelIndex::kMissing : std::isnan(value);
      const bool strange =
          group.index ? level == LabelIndex::kUnknown : value < range.low || value > range.high;
      flags[row] |= strange || (missing && !group.knows_missing()) ? 1U : 0U;
    });
  }
  for (const Relation& relation : model.relations) {
    const std::vector<double> misses = misses_of(relation, named);
    for (size_t row = 0; row < misses.size(); ++row)
      flags[row] |= misses[row] > relation.tolerance ? 1U : 0U;
  }
  return flags;
}

}  // namespace growmlp
