#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/notation.hpp"
#include "table/reading/archive.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/parquet_plugin.hpp"

namespace growmlp::reading {
namespace {

std::unique_ptr<ParquetFile> open_by_plugin(std::string_view bytes, const std::string& source) {
  const os::PluginEntry entry = os::find_in_plugin("growmlp_parquet", "growmlp_open_parquet");
  if (entry.address == nullptr) {
    throw InputError(fmt::format(
        "{}: it is a Parquet file, and this build lacks the part that reads those ({}). `make "
        "build` "
        "adds it, and the wheel's command reads them with pyarrow. Or save the table as CSV.",
        source, entry.fault));
  }
  std::unique_ptr<ParquetFile> file;
  reinterpret_cast<decltype(&growmlp_open_parquet)>(entry.address)(bytes, file);
  return file;
}

ParquetOpener open_parquet = open_by_plugin;

/// pandas stores its index last, where it would be the target. One with a name goes first, as in a
/// CSV.
std::vector<size_t> fields_in_order(const ParquetFile& file, const std::string& source,
                                    const WarningHandler& warn) {
  const nlohmann::json pandas = nlohmann::json::parse(file.pandas, nullptr, false);
  const nlohmann::json index =
      pandas.contains("index_columns") ? pandas["index_columns"] : nlohmann::json::array();
  std::vector<size_t> order;
  for (size_t f = 0; f < file.fields.size(); ++f) {
    const auto& [name, has_cells, is_category] = file.fields[f];
    if (name.starts_with("__index_level_") || name == "__null_dask_index__" ||
        (f == 0 && name == "Unnamed: 0"))
      continue;
    if (has_cells) {
      order.push_back(f);
    } else if (warn) {
      warn(fmt::format("{}: column {} is left out, since it holds lists, records or bytes.", source,
                       quote(name)));
    }
  }
  std::stable_partition(order.begin(), order.end(), [&](size_t f) {
    return std::count(index.begin(), index.end(), file.fields[f].name) > 0;
  });
  if (order.empty()) throw InputError(source + ": it has no column of numbers or text.");
  return order;
}

CellForm form_of_first(std::span<const TypedValue> cells) {
  std::vector<std::string> texts;
  for (const TypedValue& cell : cells.first(std::min(cells.size(), kTellingCells)))
    texts.emplace_back(cell.text);
  return form_of(texts);
}

Table read_batches(const Bytes& bytes, const std::string& source, const WarningHandler& warn) {
  // A cell can take less than a bit, so each counts as a byte, and so do many letters of its text.
  constexpr size_t kLettersInCell = 16;
  const std::unique_ptr<ParquetFile> file = open_parquet(bytes.view, source);
  size_t room = most_unpacked(bytes.view.size());
  if (file->fields.size() > kMostColumns)
    throw InputError(fmt::format("{}: {}.", source, too_many_columns()));
  const std::vector<size_t> order = fields_in_order(*file, source, warn);
  if (file->rows > room / order.size() || file->unpacked_bytes > room) refuse_expansion(source);
  std::vector<std::string> names;
  std::vector<CellForm> forms;
  std::vector<std::span<const TypedValue>> batch(order.size());
  const auto next_batch = [&] {
    const size_t count = file->next();
    for (size_t c = 0; c < order.size() && count > 0; ++c) {
      size_t letters = 0;
      for (const TypedValue& cell : batch[c] = file->cells(order[c])) letters += cell.text.size();
      if (count + letters / kLettersInCell > room) refuse_expansion(source);
      room -= count + letters / kLettersInCell;
    }
    return count;
  };
  size_t count = next_batch();
  for (size_t c = 0; c < order.size(); ++c) {
    names.push_back(file->fields[order[c]].name);
    forms.push_back(form_of_first(batch[c]));
  }
  RowStore rows(source, forms);
  for (; count > 0; count = next_batch()) {
    for (size_t row = 0; row < count; ++row) {
      rows.add(
          rows.rows() + 1, [&](size_t c) -> auto& { return batch[c][row]; });
    }
    bytes.release(bytes.view.size());
  }
  Cells cells = rows.finish(names, true, 0, warn);
  for (const size_t f : order) {
    const auto column = cells.position(file->fields[f].name);
    if (column && file->fields[f].is_category) declare(cells, *column, Column::Declared::category);
  }
  return Table(std::move(cells));
}

}  // namespace

void open_parquet_by(ParquetOpener opener) { open_parquet = opener; }

Table read_parquet(const Bytes& bytes, const std::string& source, const WarningHandler& warn) {
  try {
    return read_batches(bytes, source, warn);
  } catch (const ParquetFault& fault) {
    throw InputError(
        fmt::format("{}: cannot read it as Parquet: {}.", source,
                    std::string_view(fault.what())
                        .substr(0, std::string_view(fault.what()).find_last_not_of(". \n") + 1)));
  }
}

}  // namespace growmlp::reading
