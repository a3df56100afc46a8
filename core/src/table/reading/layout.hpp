#pragma once

#include "growmlp/table_file.hpp"
#include "table/notation.hpp"
#include "table/reading/records.hpp"

namespace growmlp::reading {

/// A record from the start of a file.
struct Record {
  std::vector<std::string> cells;
  size_t line = 0;
  /// Its first line, as it stands in the text.
  std::string_view raw{};
  /// The length of the sign of a comment that it starts with, or 0.
  size_t sign = 0;

  Record(const Records& records, char separator);

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }
};

/// The start of the file under one separator.
struct Head {
  char separator = ',';
  std::vector<Record> records{};
  /// Lines that may name the columns, or say anything.
  std::vector<Record> comments{};
  /// The usual number of cells.
  size_t width = 0;
  /// Whether the first column holds numbers, so that a sign there starts a comment.
  bool numeric_first = false;
  /// Each column's. The records' numbers are without them.
  std::vector<Affixes> affixes{};

  /// Titles come first, so the later records show the table.
  std::span<const Record> later() const { return std::span(records).subspan(records.size() / 2); }
  /// Whether the later records have more numbers than words there.
  bool is_numeric(size_t column) const;
};

inline constexpr size_t kMostTitles = 100;

/// Under the separator that gives regular rows with the most numbers in them. It has no records if
/// the file is empty.
Head best_head(std::string_view text, const std::string& source, const Layout& layout);

/// The first record that has all the names which the layout expects, or null.
const Record* expected_header(const Head& head, const Layout& layout);

/// Whether a line that starts with a sign is a comment, among rows of this kind.
bool is_comment(const Record& record, size_t width, bool numeric_first);

/// A Layout with nothing left open.
struct Plan {
  char separator = ',';
  bool has_header = false;
  /// Of the header, or else of the first row.
  size_t first_line = 0;
  /// Further lines of the header, such as units.
  std::vector<size_t> skipped_lines{};
  /// As in the header, or all empty.
  std::vector<std::string> names{};
  /// A row may lack the cells after these, which have no name or are for rare notes.
  size_t required = 0;
  /// The first column has no name and only numbers the rows.
  bool has_index = false;
  bool numeric_first = false;
  std::vector<CellForm> forms{};
  /// The header with its titles and units, which a logger writes again whenever it restarts.
  std::vector<std::string_view> heading{};
};

/// Throws InputError, with the option that settles it, where the start of the file is ambiguous.
Plan plan_reading(std::string_view text, const std::string& source, const Layout& layout,
                  const WarningHandler& warn);

/// How each column writes its numbers, to judge by these rows.
std::vector<Notation> find_notations(std::span<const Record> rows, const Plan& plan,
                                     const std::string& source, const Layout& layout);

}  // namespace growmlp::reading
