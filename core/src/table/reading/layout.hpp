#pragma once

#include "growmlp/table_file.hpp"
#include "table/column.hpp"

namespace growmlp::reading {

/// A record from the start of a file.
struct Record {
  std::vector<std::string> cells;
  size_t line = 0;

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }
};

/// A Layout with nothing left open.
struct Plan {
  char separator = ',';
  bool has_header = false;
  /// Of the header, or else of the first row.
  size_t first_line = 0;
  /// As in the header, or all empty.
  std::vector<std::string> names{};
  /// The first column has no name and only numbers the rows.
  bool has_index = false;
  std::vector<Notation> notations{};
};

/// Throws InputError, with the option that settles it, where the start of the file is ambiguous.
Plan plan_reading(std::string_view text, const std::string& source, const Layout& layout);

/// The cell's kind under either decimal mark.
Text::Kind loose_kind(std::string_view cell);

/// How each column writes its numbers, to judge by these rows.
std::vector<Notation> find_notations(std::span<const Record> rows, const Plan& plan,
                                     const std::string& source, const Layout& layout);

}  // namespace growmlp::reading
