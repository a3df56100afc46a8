#include "features/conforming.hpp"

#include <fmt/format.h>

#include <set>

#include "features/date_fields.hpp"
#include "features/labels.hpp"
#include "features/units.hpp"
#include "growmlp/error.hpp"
#include "support/text.hpp"
#include "windows/recordings.hpp"

namespace growmlp {
namespace {

/// For a table that has none.
std::vector<std::string> names_by_position(const Schema& schema, const Table& table) {
  const size_t width = table.cells().given_columns();
  if (width == schema.columns.size()) return schema.columns;
  std::map<std::string, size_t> places;
  for (const std::string& name : schema.columns) places.emplace(name, places.size());
  const auto place = [&](const std::string& name) {
    return places.contains(name) ? places.at(name) : SIZE_MAX;
  };
  std::vector<std::string> inputs = source_columns(schema, schema.input_columns());
  std::ranges::stable_sort(inputs, {}, place);
  std::vector<std::string> untargeted = schema.columns;
  for (const Variable& target : schema.targets) std::erase(untargeted, target.name);
  std::vector<std::string> offered =
      schema.offered_columns.empty() ? inputs : source_columns(schema, schema.offered_columns);
  std::ranges::stable_sort(offered, {}, place);
  std::vector<std::string> used = schema.columns;
  std::erase_if(used, [&](const std::string& name) {
    return !std::ranges::binary_search(offered, place(name), {}, place) &&
           std::ranges::count(schema.targets, name, &Variable::name) == 0;
  });
  // As many ignored columns as targets would make these two layouts alike.
  if (used.size() == untargeted.size() && used.size() == width && used != untargeted) {
    throw InputError(
        fmt::format("{}: its {} columns have no names, and could lack the targets or the ignored "
                    "columns. Give all {}, or the inputs alone.",
                    table.source(), width, schema.columns.size()));
  }
  for (const auto& names : {untargeted, used, offered, inputs}) {
    if (names.size() == width) return names;
  }
  throw InputError(
      fmt::format("{}: it has {} columns with no names. The model takes the {} of its "
                  "training table, or its {} input(s) alone, in order.",
                  table.source(), width, schema.columns.size(), offered.size()));
}

/// A comment sign such as # may or may not have been read as part of the first name.
std::string loose_name(std::string_view name) {
  return case_folded(name.starts_with("# ") ? name.substr(2) : name);
}

/// Each of the schema's names that the table lacks goes to the one spare column that is like it.
Table with_lookalike_names(const Schema& schema, const Table& table) {
  std::set<std::string> known(schema.columns.begin(), schema.columns.end());
  for (const auto* variables : {&schema.inputs, &schema.targets}) {
    for (const Variable& variable : *variables) known.insert(variable.name);
  }
  std::map<std::string, std::vector<std::string>> absent;
  for (const std::string& name : known) {
    if (!table.cells().position(name)) absent[loose_name(name)].push_back(name);
  }
  std::vector<std::string> names = table.cells().names();
  std::map<std::string, std::vector<size_t>> spare;
  for (size_t c = 0; c < names.size() && !absent.empty(); ++c) {
    if (!known.contains(names[c]) && absent.contains(loose_name(names[c])))
      spare[loose_name(names[c])].push_back(c);
  }
  for (const auto& [key, columns] : spare) {
    if (columns.size() == 1 && absent[key].size() == 1) names[columns[0]] = absent[key][0];
  }
  return spare.empty() ? table : table.cells().with_names(names);
}

/// Where training had only 0 and 1, true and false stand for them.
void read_truths_as_numbers(const Variable& input, Cells& cells) {
  const size_t index = cells.position(input.name).value();
  Column column = cells.column(index);
  if (!column.texts || input.range != std::pair(0.0, 1.0)) return;
  Recoding recoding = column.present_recoding();
  bool changed = false;
  for (Cell& cell : recoding.by_text) {
    const auto truth =
        column.kind(cell) == Text::Kind::word ? truth_value(column.text(cell)) : std::nullopt;
    if (truth) std::tie(cell, changed) = std::pair(Cell(*truth ? 1 : 0), true);
  }
  column.recoding = std::make_shared<Recoding>(std::move(recoding));
  if (changed) cells.replace(index, column);
}

/// Makes these numbers, and the texts that spell them or are among `texts`, missing.
void blank(Cells& cells, size_t index, std::span<const double> values,
           std::span<const std::string> texts) {
  Column column = cells.column(index);
  Recoding recoding = column.present_recoding();
  std::vector<double>& numbers = recoding.missing_numbers;
  for (const double value : values) {
    const double stored = column.type == Column::Type::float32 ? static_cast<float>(value) : value;
    if (std::ranges::count(numbers, stored) == 0) numbers.push_back(stored);
  }
  for (Cell& cell : recoding.by_text) {
    if (std::ranges::count(numbers, column.number(cell)) +
            std::ranges::count(texts, column.text(cell)) >
        0)
      cell = Cell(NAN);
  }
  column.recoding = std::make_shared<Recoding>(std::move(recoding));
  cells.replace(index, column);
}

}  // namespace

Table with_missing_marks(const Table& table, std::span<const std::string> marks) {
  if (marks.empty()) return table;
  std::vector<double> values;
  for (const std::string& mark : marks) {
    if (const auto value = parse_number(mark, {})) values.push_back(*value);
  }
  Cells cells = table.cells();
  for (size_t index = 0; index < cells.given_columns(); ++index) blank(cells, index, values, marks);
  return Table(std::move(cells));
}

Table with_column_marks(const Table& table, std::span<const ColumnMark> marks) {
  if (marks.empty()) return table;
  Cells cells = table.cells();
  for (const ColumnMark& mark : marks) {
    if (const auto index = cells.position(mark.column)) blank(cells, *index, {&mark.value, 1}, {});
  }
  return Table(std::move(cells));
}

std::vector<std::string> source_columns(const Schema& schema, std::span<const std::string> names) {
  std::vector<std::string> sources;
  std::set<std::string> seen;
  const auto add = [&](const std::string& source) {
    if (seen.insert(source).second) sources.push_back(source);
  };
  for (const std::string& name : names) {
    const auto field = std::ranges::find(schema.date_fields, name, &DateField::name);
    add(field == schema.date_fields.end() ? name : field->column);
    if (field != schema.date_fields.end() && field->part == DateField::Part::gap) add(field->since);
  }
  return sources;
}

std::vector<std::string> needed_columns(const Schema& schema) {
  if (!schema.windowing) return source_columns(schema, schema.input_columns());
  std::vector<std::string> names;
  for (const Channel& channel : schema.windowing->channels) names.push_back(channel.name);
  return names;
}

Table conformed(const Schema& schema, const Table& table, const WarningHandler& warn) {
  if (schema.windowing) {
    // It has been cut already.
    if (table.cells().position(schema.inputs[0].name)) return table;
    Schema samples = schema;
    samples.windowing.reset();
    samples.inputs.clear();
    for (std::string& name : needed_columns(schema)) samples.inputs.push_back({std::move(name)});
    return windows_of(schema, conformed(samples, table), warn);
  }
  const Table named = table.cells().named()
                          ? with_lookalike_names(schema, table)
                          : table.cells().with_names(names_by_position(schema, table));
  require_known_units(schema, named);
  const Table marked = with_column_marks(
      with_durations(with_missing_marks(named, schema.missing_marks), schema.units),
      schema.column_marks);
  Cells cells = with_date_fields(marked, schema.date_fields).cells();
  std::vector<std::string> absent = schema.input_columns();
  std::erase_if(absent, [&](const std::string& name) { return cells.position(name).has_value(); });
  if (!absent.empty()) {
    throw InputError(fmt::format("{}: there is no column {}. The columns are {}.", table.source(),
                                 quote_all(source_columns(schema, absent)),
                                 quote_all(table.cells().names())));
  }
  for (const Variable& input : schema.inputs) read_truths_as_numbers(input, cells);
  return Table(std::move(cells));
}

}  // namespace growmlp
