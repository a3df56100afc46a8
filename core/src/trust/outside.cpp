#include "features/matching.hpp"
#include "growmlp/explain.hpp"
#include "trust/relations.hpp"
#include "windows/known_windows.hpp"

namespace growmlp {
namespace {

std::vector<std::uint8_t> outside_windows(const Windowing& windowing, const Table& windows) {
  std::vector<size_t> columns(windowing.known.centres.size());
  for (size_t k = 0; k < columns.size(); ++k) columns[k] = windows.find(windowing.features[k].name);
  std::vector<std::uint8_t> flags;
  std::vector<std::int32_t> features(columns.size());
  for (size_t row = 0; row < windows.rows(); ++row) {
    for (size_t k = 0; k < columns.size(); ++k) {
      features[k] = static_cast<std::int32_t>(
          std::clamp<double>(windows.number(columns[k], row), -kMostSample, kMostSample));
    }
    flags.push_back(is_outside(windowing.known, features) ? 1 : 0);
  }
  return flags;
}

}  // namespace

std::vector<std::uint8_t> outside_training(const Model& model, const Table& table) {
  const Table named = conformed(model.schema, table);
  if (model.schema.windowing) return outside_windows(*model.schema.windowing, named);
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
