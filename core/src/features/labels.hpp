// When two spellings are one label.
#pragma once

#include "growmlp/model.hpp"
#include "table/column_statistics.hpp"

namespace growmlp {

/// For true, T, yes, on and their like, in any case and a few languages.
std::optional<bool> truth_value(std::string_view text);

/// Finds a column's cells among some labels: as typed, or else by value, by normal form, by case or
/// as a truth value, if only one label matches in that way.
class LabelIndex {
 public:
  static constexpr size_t kUnknown = SIZE_MAX;
  static constexpr size_t kMissing = SIZE_MAX - 1;

  LabelIndex(std::span<const std::string> labels, const Column& column);
  size_t operator()(Cell cell) const;

 private:
  std::vector<size_t> by_text_;
  std::unordered_map<double, size_t> by_plain_value_;
};

/// Joins the texts that differ only in normal form, or that are one truth value, under the
/// commonest.
Tallies joined_spellings(const Tallies& tallies);

/// Warns of texts that differ only in case, spaces or the spelling of a number.
void warn_of_lookalikes(const Table& table, size_t column, const Tallies& tallies,
                        const WarningHandler& warn);

}  // namespace growmlp
