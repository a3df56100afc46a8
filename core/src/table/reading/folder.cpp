// A folder of recordings as one table.
#include <fmt/format.h>

#include <algorithm>

#include "growmlp/error.hpp"
#include "growmlp/table_file.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"

namespace growmlp {
namespace {

namespace fs = std::filesystem;

/// Relative to the folder, in order. What systems and editors leave there is passed over.
std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code fault;
  for (fs::recursive_directory_iterator entry(folder, fault), end; !fault && entry != end;
       entry.increment(fault)) {
    const std::string name = case_folded(entry->path().filename().string());
    const bool is_other = name.starts_with('.') || name.starts_with('~') || name.ends_with('~') ||
                          name.starts_with("readme") || name == "__macosx" || name == "thumbs.db" ||
                          name == "desktop.ini";
    if (is_other) entry.disable_recursion_pending();
    if (!is_other && entry->is_regular_file())
      files.push_back(entry->path().lexically_relative(folder));
  }
  if (fault) throw InputError(fmt::format("{}: {}.", folder.string(), fault.message()));
  if (files.empty()) throw InputError(folder.string() + ": the folder has no files.");
  std::ranges::sort(files);
  return files;
}

/// One column of all the files.
struct JoinedColumn {
  std::string name;
  std::shared_ptr<Texts> texts = std::make_shared<Texts>();
  std::vector<Cell> cells{};

  Cell encoded(const std::string& text, const fs::path& file) const {
    const Cell cell = texts->encode(text);
    if (cell.key() == Texts::refused().key())
      throw InputError(quote(file.string()) + ": the name is not UTF-8.");
    return cell;
  }
  void append(const Table& table, size_t index) {
    const Column& column = table.cells().column(index);
    table.cells().for_each(index, [&](size_t /*row*/, Cell cell) {
      // Each file has its own notation.
      const bool is_number = !cell.is_text() || column.kind(cell) == Text::Kind::number;
      cells.push_back(is_number ? Cell(column.number(cell)) : texts->encode(column.text(cell)));
    });
  }
};

}  // namespace

Table read_recordings(const fs::path& folder, const std::string& target, const Layout& layout,
                      const WarningHandler& warn) {
  std::vector<JoinedColumn> columns;
  JoinedColumn recordings{kFileColumn};
  JoinedColumn classes{target};
  std::string first_file;
  bool named = true;
  for (const fs::path& file : files_under(folder)) {
    const Table table = read_table(folder / file, layout, warn);
    if (first_file.empty()) {
      first_file = table.source();
      named = table.cells().named();
      for (const std::string& name : table.cells().names()) columns.push_back({name});
    }
    if (table.columns() != columns.size() || table.cells().named() != named) {
      throw InputError(fmt::format("{}: its columns {} are not those of {}.", table.source(),
                                   quote_all(table.cells().names()), first_file));
    }
    for (JoinedColumn& column : columns) column.append(table, table.find(column.name));
    // Of walk/1.csv, walk.csv and walk.2.csv alike, the class is walk.
    const std::string top = file.begin()->string();
    const std::string label = file.has_parent_path() ? top : top.substr(0, top.find('.'));
    classes.cells.insert(classes.cells.end(), table.rows(), classes.encoded(label, file));
    recordings.cells.insert(recordings.cells.end(), table.rows(),
                            recordings.encoded("/" + file.string(), file));
  }
  const size_t rows = recordings.cells.size();
  const bool has_target = std::ranges::count(columns, target, &JoinedColumn::name) > 0;
  columns.push_back(std::move(recordings));
  if (!has_target) columns.push_back(std::move(classes));
  Cells cells(folder.string());
  for (JoinedColumn& each : columns) {
    Column column = column_of(std::move(each.cells), Column::Type::cell, each.texts);
    column.is_category = !has_target && &each == &columns.back();
    cells.add(each.name, std::move(column), rows);
  }
  return Table(std::move(cells));
}

}  // namespace growmlp
