#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "growmlp/table.hpp"
#include "table/column.hpp"

namespace growmlp {

/// In samples that were read from several files, the column that names each row's file.
inline constexpr const char* kFileColumn = "file of the folder";

/// A map from 0, 1, 2... to numbers that mostly go up by one, stored as its runs.
class Runs {
 public:
  void append(size_t value, size_t count = 1);
  size_t size() const { return size_; }
  size_t operator[](size_t index) const;

  /// Calls visit(value, count) for each run within the range, in order.
  template <class Visit>
  void for_each(size_t first, size_t count, const Visit& visit) const {
    if (count == 0) return;
    const size_t end = first + count;
    for (auto run = std::ranges::upper_bound(runs_, first, {}, &Run::index) - 1; first < end;
         ++run) {
      const size_t stop = run + 1 == runs_.end() ? end : std::min(end, run[1].index);
      visit(run->value + (first - run->index), stop - first);
      first = stop;
    }
  }

 private:
  struct Run {
    size_t index;
    size_t value;
  };
  std::vector<Run> runs_;
  size_t size_ = 0;
};

/// What a Table holds, with access by the block.
class Cells {
 public:
  /// `lines` has the line of each stored row, or is empty. Without `named`, the names are only the
  /// columns' positions.
  explicit Cells(std::string source, Runs lines = {}, bool named = true);

  void add(std::string name, Column column, size_t rows);
  /// The same columns, with these of the stored rows.
  Table with_rows(Runs stored_rows) const;
  /// The same rows, with new names.
  Table with_names(const std::vector<std::string>& names) const;

  void replace(size_t index, Column column) { columns_[index] = std::move(column); }
  /// A view of one of the given columns, which follows them all. It replaces one of its name.
  void add_derived(const std::string& name, Column column);
  size_t given_columns() const { return columns_.size() - derived_; }

  /// How many of the last columns are the targets, unless the user names others.
  size_t default_targets() const { return default_targets_; }
  void set_default_targets(size_t count) { default_targets_ = count; }

  const std::string& source() const { return source_; }
  bool named() const { return named_; }
  const std::vector<std::string>& names() const { return names_; }
  /// Names that differ only in normal form are the same.
  std::optional<size_t> position(std::string_view name) const;
  const Column& column(size_t index) const { return columns_[index]; }
  const Runs& stored_rows() const { return stored_rows_; }
  /// For several files as one: what to call them, and each one's first row and name.
  using Parts = std::vector<std::pair<size_t, std::string>>;
  void set_parts(std::string source, Parts parts) {
    source_ = std::move(source);
    parts_ = std::make_shared<const Parts>(std::move(parts));
  }
  /// Counted from 1. Where the source has no lines, the row's own number.
  size_t line(size_t row) const;
  std::string place(size_t column, size_t row) const;

  void read(size_t column, size_t first, std::span<Cell> cells) const;
  Cell at(size_t column, size_t row) const;
  /// The cells' bits as doubles. False unless all are finite numbers.
  bool read_finite(size_t column, size_t first, std::span<double> numbers) const;
  /// NaN where one is missing. Throws InputError at a word or an infinity.
  void read_numbers(size_t column, size_t first, std::span<double> numbers) const;
  [[noreturn]] void refuse_as_number(size_t column, size_t row) const;

  /// Calls visit(row, cell) for every row in order.
  template <class Visit>
  void for_each(size_t column, const Visit& visit) const {
    std::array<Cell, kBlockRows> block;
    for (size_t first = 0; first < stored_rows_.size(); first += kBlockRows) {
      const size_t count = std::min(kBlockRows, stored_rows_.size() - first);
      read(column, first, std::span(block).first(count));
      for (size_t i = 0; i < count; ++i) visit(first + i, block[i]);
    }
  }

  /// Few enough that a row-major block stays in the cache while each of its columns is read.
  static constexpr size_t kBlockRows = 128;

 private:
  std::string source_;
  bool named_;
  std::vector<std::string> names_;
  std::map<std::string, size_t, std::less<>> positions_;
  /// By their normal form, the names that are not in it.
  std::map<std::string, size_t> normal_positions_;
  std::vector<Column> columns_;
  size_t derived_ = 0;
  size_t default_targets_ = 1;
  Runs stored_rows_;
  std::shared_ptr<const Runs> lines_;
  std::shared_ptr<const Parts> parts_;
};

/// A hash of the names and cells, however they are stored. Checkpoints hold it, so it must never
/// change.
std::uint64_t fingerprint(const Table& table);

}  // namespace growmlp
