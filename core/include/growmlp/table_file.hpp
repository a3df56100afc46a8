#pragma once

#include <filesystem>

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
};

/// Maps a NumPy .npy file, or parses a text file once, after unpacking it if need be. "-" is
/// standard input. Throws InputError, naming the place, on a fault or an ambiguity. docs/input.md
/// has the rules.
Table read_table(const std::filesystem::path& path, const Layout& layout = {},
                 const WarningHandler& warn = {});

/// All the files of a folder as one table of samples, in which no window crosses from file to file.
/// Unless they have the column `target`, it is added: the name of a file's folder, or else its own.
Table read_recordings(const std::filesystem::path& folder, const std::string& target = "class",
                      const Layout& layout = {}, const WarningHandler& warn = {});

}  // namespace growmlp
