#include "features/matching.hpp"

#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

/// The rows of one column that differ from the training data in one way.
struct Surprise {
  size_t rows = 0;
  size_t first_row = 0;

  void count(size_t row) {
    if (rows++ == 0) first_row = row;
  }
};

struct Surprises {
  Surprise missing;
  Surprise new_level;
  Surprise far;
};

void inspect_block(const Table& table, const InputGroup& group, size_t first, size_t count,
                   Surprises& found) {
  if (group.index) {
    std::array<Cell, Cells::kBlockRows> cells;
    table.cells().read(group.column, first, std::span(cells).first(count));
    for (size_t i = 0; i < count; ++i) {
      const size_t level = (*group.index)(cells[i]);
      if (level == LabelIndex::kUnknown) found.new_level.count(first + i);
      if (level == LabelIndex::kMissing && !group.knows_missing()) found.missing.count(first + i);
    }
    return;
  }
  std::array<double, Cells::kBlockRows> numbers{};
  table.cells().read_numbers(group.column, first, std::span(numbers).first(count));
  const auto [least, most] = group.variables[0].range.value_or(std::pair{-HUGE_VAL, HUGE_VAL});
  const double margin = (most - least) / 2;
  for (size_t i = 0; i < count; ++i) {
    if (std::isnan(numbers[i]) && !group.marks_missing()) found.missing.count(first + i);
    if (numbers[i] < least - margin || numbers[i] > most + margin) found.far.count(first + i);
  }
}

}  // namespace

Table rows_with_targets(const Schema& schema, const Table& table, const WarningHandler& warn,
                        Gaps gaps) {
  std::vector<bool> lacking(table.rows());
  std::vector<bool> taught(table.rows());
  std::optional<std::pair<size_t, size_t>> example;
  for (const Variable& target : schema.targets) {
    const size_t column = table.find(target.name);
    const LabelIndex index(schema.classes, table.cells().column(column));
    table.cells().for_each(column, [&](size_t row, Cell cell) {
      const bool missing = std::isnan(cell.number()) && index(cell) == LabelIndex::kMissing;
      (missing ? lacking : taught)[row] = true;
      const bool decides =
          gaps == Gaps::left_out || (&target == &schema.targets.back() && !taught[row]);
      if (missing && decides && !example) example = {column, row};
    });
  }
  if (!example) return table;
  Runs stored;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (gaps == Gaps::kept ? taught[row] : !lacking[row])
      stored.append(table.cells().stored_rows()[row]);
  }
  if (warn) {
    const std::string mark = table.text(example->first, example->second);
    warn(fmt::format("{}: the target is missing{}. {} such row(s) are left out.",
                     table.place(example->first, example->second),
                     mark.empty() ? "" : fmt::format(" ({})", quote(mark)),
                     table.rows() - stored.size()));
  }
  return table.cells().with_rows(std::move(stored));
}

std::string held_out_name(const Variable& looked_up) {
  return looked_up.name + '\0' + std::to_string(looked_up.entry);
}

std::vector<InputGroup> group_inputs(const Schema& schema, const Table& table) {
  std::vector<InputGroup> groups;
  for (ColumnEncoding& encoding : column_encodings(schema.inputs)) {
    const size_t column = table.find(encoding.name());
    InputGroup& group = groups.emplace_back(InputGroup{std::move(encoding), column});
    for (const Variable& variable : group.variables.first(group.look_ups)) {
      if (const auto own = table.cells().position(held_out_name(variable)))
        group.held_out_columns.push_back(*own);
    }
    if (group.is_category() && group.held_out_columns.empty())
      group.index.emplace(group.known_levels(), table.cells().column(column));
  }
  return groups;
}

void inspect_inputs(const Schema& schema, const Table& table, const WarningHandler& warn) {
  // Its samples were inspected as they were cut, and `outside_training` judges whole windows.
  if (schema.windowing) return;
  const std::vector<InputGroup> groups = group_inputs(schema, table);
  std::vector<Surprises> found(groups.size());
  for (size_t first = 0; first < table.rows(); first += Cells::kBlockRows) {
    for (size_t g = 0; g < groups.size(); ++g) {
      inspect_block(table, groups[g], first, std::min(Cells::kBlockRows, table.rows() - first),
                    found[g]);
    }
  }
  constexpr size_t kMostWarnings = 10;
  size_t warnings = 0;
  for (size_t g = 0; g < groups.size() && warn; ++g) {
    const auto report = [&](const Surprise& surprise, std::string_view what,
                            std::string_view effect) {
      if (surprise.rows == 0 || ++warnings > kMostWarnings) return;
      const size_t column = groups[g].column;
      warn(fmt::format("{}: {} is {}. {} such row(s) {}.", table.place(column, surprise.first_row),
                       quote(table.text(column, surprise.first_row)), what, surprise.rows, effect));
    };
    const Variable& variable = groups[g].variables[0];
    report(found[g].missing, "a missing value, and training had none", "get the training average");
    report(found[g].new_level, "a level that training did not have", "get the training average");
    if (!variable.range) continue;
    report(found[g].far,
           fmt::format("far outside the training range, {:g} to {:g}", variable.range->first,
                       variable.range->second),
           variable.spread == 0 ? "are predicted as if it were not" : "may be predicted badly");
  }
  if (warnings > kMostWarnings)
    warn(fmt::format("{}: {} more such warnings.", table.source(), warnings - kMostWarnings));
}

}  // namespace growmlp
