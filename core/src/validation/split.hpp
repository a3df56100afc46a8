// Which rows of a table are held out together.
#pragma once

#include "validation/dependence.hpp"
#include "validation/sample.hpp"

namespace growmlp {

/// Rows of a table, and what gives them their weights.
struct Part {
  Table table;
  Weighting weighting{};
  /// Synthetic rows have no targets.
  TableRows::Targets targets = TableRows::Targets::read;
};

/// Parts end to end, encoded by a schema that must outlive this. A row's part is its part's index.
class JoinedRows final : public RowSource {
 public:
  /// The parts that have targets give them in this way.
  JoinedRows(const Schema& schema, std::span<const Part> parts,
             TableRows::Targets kind = TableRows::Targets::read);

  size_t rows() const override { return ends_.back(); }
  size_t inputs() const override { return parts_[0].inputs(); }
  size_t targets() const override { return parts_[0].targets(); }
  void read(size_t first, size_t count, const RowTile& tile) const override;

 private:
  std::vector<TableRows> parts_;
  std::vector<size_t> ends_;
};

/// For the objectives that pass over a missing target.
inline JoinedRows rows_with_gaps(const Schema& schema, std::span<const Part> parts) {
  return {schema, parts, TableRows::Targets::with_gaps};
}

/// Whether any row lacks one of several targets.
bool has_gaps(const Schema& schema, const Table& table);

/// Gives the sample's rows a mean weight of 1, so that a decay means the same whatever their unit.
/// `balanced` gives each class the same total.
Weighting weighting_of(const Schema& schema, const Sample& sample,
                       const std::optional<std::string>& column, bool balanced);

/// Cross-validation. Fold f holds out part f.
struct Split {
  std::vector<Part> parts;
  /// Each fold's training parts, as bits.
  std::vector<std::uint32_t> folds;
  /// The parts that may be trained on once the folds have chosen.
  std::uint32_t final_parts = kAllParts;
  /// Rows that agree in these columns are in one part.
  std::vector<std::string> grouped_by{};
  /// Of the rarest class that can be held out, if it has far less than its share. Otherwise all.
  size_t rarest_rows = 0;
  /// Under `later_rows`, each fold trains only on rows before those that it holds out.
  Validation validation = Validation::random;

  /// Under a deviance, the share of the rows whose target is above zero. The others tell little.
  double event_share = 1;
  /// Of two classes, the share of the rarer.
  double rarer_share = 1;

  bool has_rare_events() const { return std::min(event_share, rarer_share) < 0.25; }
  size_t rows() const;
  std::vector<Part> final_rows() const;
  size_t training_rows() const;
  /// How many folds it takes to hold out this many rows, and enough of every class.
  size_t folds_for(size_t held_out_rows) const;
};

/// Five folds, with each class dealt evenly. The rows of a group or a block stay
/// together. If they are independent, copies of a row do, unless the table's few distinct rows are
/// all that there can be.
Split cross_validation(const Schema& schema, const Part& rows, const Dependence& dependence,
                       const Random& random);

/// Throws InputError unless the column gives every row a group, and has at least two.
void check_groups(const Table& table, const std::string& name);

/// Each row's fold, of so many, by the same rules.
std::vector<size_t> deal_into_folds(const Schema& schema, const Table& table,
                                    const Dependence& dependence, size_t folds,
                                    const Random& random);

/// One fold, whose held-out rows are never trained on.
Split given_validation(Part training, Part validation);

/// The same folds, on a sample of about this many rows.
Split thinned(const Schema& schema, Split split, size_t rows, const Random& random);

/// Marks the stored rows of the table that the first fold must not train on, where the split is of
/// a sample of it.
std::vector<bool> rows_held_out(const Split& split, const Table& table);

}  // namespace growmlp
