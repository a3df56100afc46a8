#pragma once

#include "methods/auto/settings.hpp"
#include "validation/split.hpp"

namespace growmlp::automatic {

/// Makes synthetic rows near real ones, for a teacher to label.
class RowSynthesiser {
 public:
  /// The rows have the schema's input columns, and with `all_columns` the table's others too, but
  /// for the targets.
  RowSynthesiser(const Schema& schema, std::span<const Part> real, bool all_columns);

  /// A real row is the start of as many as its weight deserves. In some rows, the columns in
  /// `ahead` move on past their greatest value, so that a student learns what comes next.
  Part make(size_t count, const Perturbation& perturbation, Random random,
            std::span<const std::string> ahead = {}) const;

 private:
  struct SourceColumn {
    std::string name;
    std::shared_ptr<const Texts> texts;
    std::vector<Cell> cells;
    /// For numbers: those that are not missing in order, and each row's place among them.
    std::vector<double> sorted{};
    std::vector<std::uint32_t> ranks{};
    /// Whether numbers between its own are likely too.
    bool continuous = false;
    bool whole = true;
    /// Whether it is derived from the column before it, and so comes from the same row.
    bool follows = false;
  };

  size_t nearest(size_t row, size_t partner_candidates, Random& random) const;

  std::vector<SourceColumn> columns_;
  std::vector<double> weights_;
  /// Rows x inputs, to measure distances by.
  std::vector<float> points_;
  size_t width_;
};

}  // namespace growmlp::automatic
