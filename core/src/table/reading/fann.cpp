// FANN's training files: the numbers of rows, inputs and outputs, and then for each row a line of
// inputs and a line of outputs.
#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/records.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp::reading {
namespace {

struct Counts {
  size_t rows;
  size_t inputs;
  size_t outputs;
};

std::optional<Counts> counts_in(std::string_view text, const std::string& source) {
  const std::string_view first = text.substr(0, text.substr(0, 64).find_first_of("\r\n"));
  if (first.size() > 64 || first.find_first_not_of("0123456789 \t") != std::string_view::npos)
    return std::nullopt;
  Records records(source, text, ' ');
  if (!records.next() || records.size() != 3) return std::nullopt;
  const auto count = [&](size_t c) {
    return static_cast<size_t>(std::min(parse_number(records[c]).value_or(0), 1e15));
  };
  const Counts counts{count(0), count(1), count(2)};
  if (!records.next() || records.size() != counts.inputs || !records.next() ||
      records.size() != counts.outputs)
    return std::nullopt;
  // With three of each, only the number of lines tells it from a plain table.
  size_t lines = 2;
  while (counts.inputs == 3 && counts.outputs == 3 && records.next()) ++lines;
  return counts.inputs != 3 || counts.outputs != 3 || lines == 2 * counts.rows
             ? std::optional(counts)
             : std::nullopt;
}

}  // namespace

std::optional<Table> read_fann(std::string_view text, const std::string& source) {
  const std::optional<Counts> counts = counts_in(text, source);
  if (!counts) return std::nullopt;
  Records records(source, text, ' ');
  records.next();
  const size_t width = counts->inputs + counts->outputs;
  RowStore rows(source, std::vector<CellForm>(width));
  std::vector<std::string> row;
  for (size_t line = 0; records.next();) {
    const size_t wanted = row.empty() ? counts->inputs : counts->outputs;
    if (records.size() != wanted) {
      records.fail(std::min(records.size(), wanted),
                   fmt::format("this FANN file's first line asks for {} {} here", wanted,
                               row.empty() ? "inputs" : "outputs"));
    }
    if (row.empty()) line = records.line();
    for (size_t c = 0; c < wanted; ++c) row.emplace_back(records[c]);
    if (row.size() < width) continue;
    rows.add(line, [&](size_t c) -> const std::string& { return row[c]; });
    row.clear();
  }
  if (rows.rows() != counts->rows || !row.empty()) {
    throw InputError(
        fmt::format("{}: this FANN file's first line promises {} rows, but it has {} whole ones.",
                    source, counts->rows, rows.rows()));
  }
  Cells cells = rows.finish(std::vector<std::string>(width), false, 0, {});
  cells.set_default_targets(counts->outputs);
  return Table(std::move(cells));
}

}  // namespace growmlp::reading
