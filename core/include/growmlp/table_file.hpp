#pragma once

#include <filesystem>
#include <span>

#include "growmlp/model.hpp"

namespace growmlp {

/// How a text file is laid out. Whatever is unset is worked out from the start of the file.
struct Layout {
  /// A space stands for any run of blanks.
  std::optional<char> separator{};
  /// A point or a comma. The other may then part the thousands.
  std::optional<char> decimal{};
  std::optional<bool> header{};
  /// Lines above the table.
  std::optional<size_t> skip{};
  /// As iconv names it. By default UTF-8.
  std::optional<std::string> encoding{};
  /// A line with all these names is the header.
  std::vector<std::string> expected{};
  /// Whether the caller needs numbers in the column of this name. If it needs none in the first, a
  /// row that starts with # and has all its cells is data. By default it may need them anywhere.
  std::function<bool(const std::string&)> needs_numbers{};
  /// Of a workbook. By default the first that is not hidden.
  std::optional<std::string> sheet{};
};

/// Maps a NumPy .npy file, or parses any other once, after unpacking it if need be. "-" is standard
/// input, and a folder is all its files. Throws InputError, naming the place, on a fault or an
/// ambiguity. docs/input.md has the rules.
Table read_table(const std::filesystem::path& path, const Layout& layout = {},
                 const WarningHandler& warn = {});

/// What to add to several files as they become one table.
struct Joining {
  /// Unless a folder's files have this column, it is added: the name of a file's subfolder, or else
  /// its own.
  std::optional<std::string> class_column{};
  /// For raw samples: a column that keeps any window within one file.
  bool marks_files = false;
};

/// Files or folders that have the same columns, in any order.
Table read_tables(std::span<const std::filesystem::path> paths, const Layout& layout = {},
                  const Joining& joining = {}, const WarningHandler& warn = {});
/// A folder's files in the order of reading, or else the path itself.
std::vector<std::filesystem::path> table_files(const std::filesystem::path& path);

}  // namespace growmlp
