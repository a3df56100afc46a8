#include "methods/auto/race/importance.hpp"

#include <numeric>
#include <set>

namespace growmlp::automatic {
namespace {

/// The blend as it was for one fold. The candidates that ran it take over the others' shares.
std::vector<Candidate> blend_of_fold(std::span<const Candidate> blend, size_t fold) {
  std::vector<Candidate> own;
  double all = 0;
  double present = 0;
  for (const Candidate& each : blend) {
    all += each.share;
    if (each.share == 0 || each.members() <= fold) continue;
    present += each.share;
    own.emplace_back(each).keep_members(fold, 1);
  }
  for (Candidate& each : own) each.share *= all / present;
  return own;
}

Column gathered(const Table& table, size_t column, std::span<const size_t> rows) {
  std::vector<Cell> cells;
  cells.reserve(rows.size());
  for (const size_t row : rows) cells.push_back(table.cells().at(column, row));
  return column_of(std::move(cells), Column::Type::cell, table.cells().column(column).texts);
}

/// The names of the table's columns that the inputs read, by the column that the user knows.
std::map<std::string, std::set<std::string>> stored_names(const Schema& schema,
                                                          const Table& table) {
  std::map<std::string, std::set<std::string>> names;
  for (const Variable& input : schema.inputs) {
    std::set<std::string>& own = names[source_columns(schema, {&input.name, 1})[0]];
    own.insert(input.name);
    if (input.table && table.cells().position(held_out_name(input)))
      own.insert(held_out_name(input));
  }
  return names;
}

/// The rows that a shuffled cell may come from. One period of a series would hide what the season
/// is worth, so they are of all the parts.
Table donors_in(const Split& split) {
  if (split.validation == Validation::given) return split.parts[0].table;
  Runs stored;
  for (const Part& part : split.parts) {
    part.table.cells().stored_rows().for_each(
        0, part.table.rows(), [&](size_t row, size_t count) { stored.append(row, count); });
  }
  return split.parts[0].table.cells().with_rows(std::move(stored));
}

}  // namespace

std::vector<Importance> held_out_importances(const Context& context, const Split& split,
                                             std::span<const Candidate> blend) {
  // The rows are cut down to about this many reads of an input, within these bounds.
  constexpr size_t kWork = 1'500'000;
  constexpr size_t kFewestRows = 100;
  constexpr size_t kMostRows = 1500;
  const Schema& schema = *blend[0].schema;
  const auto columns = stored_names(schema, split.parts[0].table);
  size_t folds = 1;
  while (folds < split.folds.size() && !blend_of_fold(blend, folds).empty()) ++folds;
  const size_t wanted =
      std::clamp(kWork / columns.size() / schema.inputs.size(), kFewestRows, kMostRows) / folds;
  const Table donors = donors_in(split);
  Random random = context.random("importance");
  std::vector<double> rises(columns.size());
  double rows_read = 0;
  for (size_t fold = 0; fold < folds; ++fold) {
    const std::vector<Candidate> own = blend_of_fold(blend, fold);
    const Part& part = split.parts[fold];
    if (part.table.rows() == 0) continue;
    std::vector<size_t> rows(part.table.rows());
    std::iota(rows.begin(), rows.end(), 0);
    random.shuffle(std::span(rows));
    rows.resize(std::min(rows.size(), wanted));
    const Part judged{part.table.select(rows), part.weighting};
    const HeldOutRows held_out(schema, {&judged, 1}, 1);
    Cells cells(part.table.source());
    // It only sets the number of rows, under a name that no user can give.
    cells.add("", gathered(part.table, 0, rows), rows.size());
    for (const auto& [column, names] : columns) {
      for (const std::string& name : names)
        cells.add_derived(name, gathered(part.table, part.table.find(name), rows));
    }
    std::vector<Part> copies{{Table(cells), {}, TableRows::Targets::zero}};
    double* rise = rises.data();
    for (size_t& row : rows) row = random.below(donors.rows());
    for (const auto& [column, names] : columns) {
      Cells shuffled = cells;
      for (const std::string& name : names)
        shuffled.add_derived(name, gathered(donors, donors.find(name), rows));
      copies.push_back({Table(std::move(shuffled)), {}, TableRows::Targets::zero});
      // Many copies go through a back end together, since each call waits for it.
      if (copies.size() < kMaxParts && column != columns.rbegin()->first) continue;
      const std::vector<double> outputs = Predictor(context, copies).outputs(own);
      const size_t length = outputs.size() / copies.size();
      const double whole = held_out.loss(std::span(outputs).first(length));
      for (size_t first = length; first < outputs.size(); first += length) {
        *rise++ += (held_out.loss(std::span(outputs).subspan(first, length)) - whole) *
                   static_cast<double>(rows.size());
      }
      copies.erase(copies.begin() + 1, copies.end());
    }
    rows_read += static_cast<double>(rows.size());
  }
  std::vector<Importance> importances;
  for (const auto& [column, names] : columns) {
    const double mean = rises[importances.size()] / rows_read;
    importances.push_back({column, std::isfinite(mean) ? std::max(mean, 0.0) : 0});
  }
  return importances;
}

}  // namespace growmlp::automatic
