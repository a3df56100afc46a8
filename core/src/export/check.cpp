// An export's arithmetic on the user's own rows.
#include "export/integer/network.hpp"
#include "export/writers.hpp"
#include "features/encoding.hpp"
#include "features/labels.hpp"
#include "model/blocks.hpp"

namespace growmlp {
namespace {

std::vector<exporting::Row> rows_for(const exporting::Program& program, const Table& table) {
  std::vector<exporting::Row> rows(table.rows());
  for (const EncodeStep* step : program.columns()) {
    const size_t index = table.find(step->name());
    const Column& column = table.cells().column(index);
    const auto levels = step->is_category()
                            ? std::optional(LabelIndex(step->known_levels(), column))
                            : std::nullopt;
    table.cells().for_each(index, [&](size_t row, Cell cell) {
      const size_t level = levels ? (*levels)(cell) : 0;
      rows[row].push_back(!levels                         ? column.number(cell)
                          : level == LabelIndex::kMissing ? NAN
                          : level < step->levels().size() ? static_cast<double>(level)
                                                          : -1);
    });
  }
  return rows;
}

}  // namespace

ExportCheck check_export(const Model& model, const Table& table, NumberType type,
                         const WarningHandler& warn) {
  const Table kept =
      rows_with_targets(model.schema, conformed(model.schema, table, warn), warn, Gaps::kept);
  ExportCheck check{.rows = kept.rows(),
                    .model_error = score(model, kept, {Device::cpu}, warn).error};
  const exporting::Program program(model, type);
  std::optional<exporting::IntegerNetwork> integers;
  if (exporting::is_integer(type)) integers.emplace(program).round_weights();
  check.error = score_rows(model, kept, [&](const Table& block) {
                  Predictions own;
                  for (const exporting::Row& row : rows_for(program, block)) {
                    size_t chosen = 0;
                    const std::vector<double> answers =
                        integers ? integers->predict(row, &chosen) : simulate(program, row);
                    own.values.insert(own.values.end(), answers.begin(), answers.end());
                    if (!program.classifies()) continue;
                    if (!integers) {
                      chosen = program.cut() != 0
                                   ? static_cast<size_t>(answers[1] > model.threshold)
                                   : std::ranges::max_element(answers) - answers.begin();
                    }
                    own.classes.push_back(chosen);
                  }
                  const std::vector<size_t> classes = predict(model, block, {Device::cpu}).classes;
                  for (size_t row = 0; row < classes.size(); ++row)
                    check.changed_labels += classes[row] == own.classes[row] ? 0 : 1;
                  return own;
                }).error;
  return check;
}

}  // namespace growmlp
