// Several files, or a folder of them, as one table.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp {
namespace {

namespace fs = std::filesystem;
using reading::RowStore;

/// What systems, editors and publishers leave among the tables.
bool is_no_table(const fs::path& path) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {".", "~", "readme", "license", "licence", "__macosx", "thumbs.db", "desktop.ini", "_success",
       "_metadata", "_common_metadata"});
  const std::string name = case_folded(path.filename().string());
  const std::string stem = name.substr(0, name.find('.', 1));
  return name.ends_with('~') || std::ranges::any_of(kStarts, [&](std::string_view start) {
           return start.size() == 1 ? name.starts_with(start) : stem == start || name == start;
         });
}

/// Of walk/1.csv, walk.csv.gz and walk.2.csv alike, it is walk. That of 1.5kg.csv is 1.5kg.
std::string class_of(const fs::path& within_folder) {
  std::string name = within_folder.begin()->string();
  if (within_folder.has_parent_path()) return name;
  size_t end = name.find('.');
  if (end != std::string::npos && is_digit(name[end - 1]) && is_digit(name[end + 1]))
    end = name.find('.', end + 1);
  return name.substr(0, end);
}

/// A log's part 2 comes before its part 10.
bool comes_before(const fs::path& one, const fs::path& other) {
  const auto order_of = [](const fs::path& path) {
    constexpr size_t kMostDigits = 32;
    const std::string name = path.generic_string();
    std::string padded;
    for (size_t i = 0; i < name.size(); padded += name[i++]) {
      if (!is_digit(name[i]) || (i > 0 && is_digit(name[i - 1]))) continue;
      const size_t digits = std::min(name.find_first_not_of("0123456789", i), name.size()) - i;
      padded.append(kMostDigits - std::min(digits, kMostDigits), '0');
    }
    return std::pair(padded, name);
  };
  return order_of(one) < order_of(other);
}

class Joiner {
 public:
  Joiner(const Table& first, const Joining& joining, bool has_classes)
      : first_(first),
        names_(first.cells().names()),
        width_(names_.size()),
        marks_files_(joining.marks_files),
        adds_classes_(has_classes && !first.cells().position(joining.class_column.value())) {
    if (marks_files_) names_.emplace_back(kFileColumn);
    if (adds_classes_) names_.push_back(joining.class_column.value());
    rows_.emplace(first.source(), std::vector<CellForm>(names_.size()));
  }

  void add(const Table& table, const std::string& label) {
    const std::vector<size_t> places = places_in(table);
    const Cells& cells = table.cells();
    std::vector<Cell> row(names_.size());
    if (marks_files_) row[width_] = Cell(static_cast<double>(parts_.size()));
    if (adds_classes_) row.back() = rows_->texts(row.size() - 1).encode(label);
    if (row.back().key() == Texts::refused().key())
      throw InputError(quote(table.source()) + ": the name is not UTF-8.");
    if (std::ranges::count(classes_, label) == 0) classes_.push_back(label);
    parts_.emplace_back(rows_->rows(), table.source());
    std::vector<std::vector<Cell>> by_text(width_);
    for (size_t c = 0; c < width_; ++c)
      by_text[c] = adopted_texts(table, places[c], rows_->texts(c));
    std::vector<std::array<Cell, Cells::kBlockRows>> block(width_);
    for (size_t first = 0; first < table.rows(); first += Cells::kBlockRows) {
      const size_t count = std::min(Cells::kBlockRows, table.rows() - first);
      for (size_t c = 0; c < width_; ++c)
        cells.read(places[c], first, std::span(block[c]).first(count));
      for (size_t i = 0; i < count; ++i) {
        for (size_t c = 0; c < width_; ++c)
          row[c] = block[c][i].is_text() ? by_text[c][block[c][i].text_index()] : block[c][i];
        rows_->add(cells.line(first + i), [&](size_t c) { return row[c]; });
      }
    }
  }

  Table finish(std::string source, const WarningHandler& warn) {
    const bool named = first_.cells().named() || names_.size() > width_;
    Cells cells = rows_->finish(names_, named, 0, {});
    for (size_t c = 0; c < width_; ++c)
      reading::declare(cells, c, first_.cells().column(c).declared);
    cells.set_default_targets(adds_classes_ ? 1 : first_.cells().default_targets());
    if (adds_classes_) reading::declare(cells, names_.size() - 1, Column::Declared::category);
    if (adds_classes_ && warn) {
      warn(fmt::format("{}: a row's {} is the name of its file or subfolder: {}.", source,
                       quote(names_.back()), quote_all(classes_)));
    }
    cells.set_parts(std::move(source), std::move(parts_));
    return Table(std::move(cells));
  }

 private:
  /// By name, or by position in a later file that has no header.
  std::vector<size_t> places_in(const Table& table) const {
    std::vector<size_t> places;
    for (size_t c = 0; c < width_ && table.columns() == width_; ++c) {
      if (const auto place = table.cells().named() ? table.cells().position(names_[c]) : c)
        places.push_back(*place);
    }
    if (places.size() == width_) return places;
    throw InputError(fmt::format("{}: its columns {} are not those of {}, which are {}.",
                                 table.source(), quote_all(table.cells().names()), first_.source(),
                                 quote_all(first_.cells().names())));
  }

  /// Each file has its own decimal mark and unit. A number in another unit than the first's becomes
  /// a word.
  static std::vector<Cell> adopted_texts(const Table& table, size_t column, Texts& joined) {
    const auto& texts = table.cells().column(column).texts;
    std::vector<Cell> cells;
    // Past its first few thousand, such numbers have no text to tell them by.
    if (texts && !joined.adopt_unit(*texts) && texts->size() >= kMostIndicators) {
      throw InputError(fmt::format(
          "{}, column {}: its unit is {}, and the other files have {}. Convert it.", table.source(),
          quote(table.name(column)), quote(texts->unit()), quote(joined.unit())));
    }
    for (size_t index = 0; texts && index < texts->size(); ++index)
      cells.push_back(joined.adopt((*texts)[index]));
    return cells;
  }

  Table first_;
  std::vector<std::string> names_;
  size_t width_;
  bool marks_files_;
  bool adds_classes_;
  std::optional<RowStore> rows_;
  std::vector<std::string> classes_;
  Cells::Parts parts_;
};

}  // namespace

std::vector<fs::path> table_files(const fs::path& path) {
  std::error_code fault;
  if (!fs::is_directory(path, fault)) return {path};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator
           entry(path, fs::directory_options::follow_directory_symlink, fault),
       end;
       !fault && entry != end; entry.increment(fault)) {
    if (is_no_table(entry->path())) {
      entry.disable_recursion_pending();
    } else if (std::error_code absent; !entry->is_directory(absent)) {
      files.push_back(entry->path());
    }
  }
  if (fault) throw InputError(fmt::format("{}: {}.", path.string(), fault.message()));
  if (files.empty()) throw InputError(path.string() + ": the folder has no files.");
  std::ranges::sort(files, comes_before);
  return files;
}

Table read_tables(std::span<const fs::path> paths, const Layout& layout, const Joining& joining,
                  const WarningHandler& warn) {
  if (paths.empty()) throw InputError("A table needs at least one file.");
  const auto is_folder = [](const fs::path& path) {
    std::error_code absent;
    return fs::is_directory(path, absent);
  };
  const auto read_file = [&](const fs::path& file, const Layout& own) {
    return reading::read_bytes(reading::open_bytes(file), reading::source_name(file), own, warn);
  };
  if (paths.size() == 1 && !is_folder(paths[0])) return read_file(paths[0], layout);
  std::optional<Joiner> joiner;
  Layout later = layout;
  for (const fs::path& path : paths) {
    for (const fs::path& file : table_files(path)) {
      const Table table = read_file(file, later);
      if (!joiner) {
        joiner.emplace(table, joining,
                       joining.class_column && std::ranges::all_of(paths, is_folder));
        const std::vector<std::string>& names = table.cells().names();
        if (std::ranges::none_of(names, [](auto& name) { return parse_number(name).has_value(); }))
          later.expected = names;
      }
      // Of several folders, each is a class.
      const fs::path own = fs::absolute(path / "").lexically_normal().parent_path().filename();
      joiner->add(table, paths.size() > 1 ? own.string() : class_of(file.lexically_relative(path)));
    }
  }
  return joiner.value().finish(
      paths[0].string() + (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : ""),
      warn);
}

Table read_table(const fs::path& path, const Layout& layout, const WarningHandler& warn) {
  return read_tables({&path, 1}, layout, {}, warn);
}

}  // namespace growmlp
