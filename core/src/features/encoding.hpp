#pragma once

#include "engine/losses.hpp"
#include "features/matching.hpp"
#include "growmlp/dataset.hpp"

namespace growmlp {

/// The column's cells. Those that are not numbers are NaN.
std::vector<double> numbers_in(const Table& table, const std::string& name);

/// An inferred schema under this loss, with the table's targets scaled as the loss needs. Throws
/// InputError if they do not suit it.
Schema with_loss(Schema schema, Loss loss, const Table& table);

/// Throws InputError, by place, unless the loss can take this target.
void check_target(const LossEntry& loss, const Table& table, size_t column, size_t row,
                  double value);

/// A row's weight: its cell of a column, if there is one, times its class's factor, if it has one.
struct Weighting {
  std::optional<std::string> column{};
  std::vector<double> class_factors{};
  double scale = 1;
};

/// A table's rows as a network sees them, encoded as they are read. The schema must outlive it.
/// Under an exposure a target becomes a rate, with the weight that leaves its loss as it was.
class TableRows final : public RowSource {
 public:
  enum class Targets : std::uint8_t {
    /// A gap is filled with its target's average, since the criterion needs every number.
    read,
    /// A gap is NaN, which the other objectives pass over.
    with_gaps,
    zero,
  };

  TableRows(const Schema& schema, Table table, Targets targets = Targets::read,
            Weighting weighting = {});

  size_t rows() const override { return table_.rows(); }
  size_t inputs() const override { return schema_.inputs.size(); }
  size_t targets() const override { return schema_.outputs(); }
  /// Throws InputError, by place, at a cell that it cannot encode.
  void read(size_t first, size_t count, const RowTile& tile) const override;

 private:
  void read_block(size_t first, size_t count, const RowTile& tile) const;
  void scale(const Variable& variable, size_t column, size_t first, std::span<double> values,
             double missing) const;
  void read_numbers(const InputGroup& group, size_t first, size_t count, const RowTile& tile) const;
  void read_levels(const InputGroup& group, size_t first, size_t count, const RowTile& tile) const;
  void read_look_ups(const InputGroup& group, size_t first, size_t count,
                     const RowTile& tile) const;
  void read_targets(size_t first, size_t count, const RowTile& tile) const;
  void read_classes(size_t first, size_t count, const RowTile& tile) const;

  const Schema& schema_;
  Table table_;
  Weighting weighting_;
  Targets kind_;
  std::optional<size_t> weight_column_;
  std::optional<size_t> exposure_column_;
  std::vector<InputGroup> groups_;
  std::vector<size_t> target_columns_;
  std::optional<LabelIndex> classes_;
};

/// Copies the rows, or throws InputError with the figure if the machine has no room for them.
MemoryRows in_memory(const RowSource& rows);

/// Throws InputError, with the figure and the remedy, if that is more than the machine has.
void require_memory(double bytes, std::string_view purpose, std::string_view remedy);

/// The class that a row's 0/1 targets, or its outputs above `threshold`, stand for.
size_t class_of(std::span<const double> values, double threshold = 0.5);

}  // namespace growmlp
