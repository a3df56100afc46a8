#pragma once

#include "growmlp/random.hpp"
#include "growmlp/rows.hpp"

namespace growmlp {

/// Rows whose inputs are cut into bins of about equally many rows. They are shuffled, so that any
/// run of them is a fair sample.
struct BinnedRows {
  /// `most_bins` is at most 256.
  BinnedRows(const RowSource& source, size_t most_bins, Random random);

  size_t rows() const { return weights.size(); }
  size_t inputs() const { return thresholds.size(); }
  std::span<const std::uint8_t> bins_of(size_t input) const {
    return std::span(bins).subspan(input * rows(), rows());
  }

  /// For each input. A value's bin is the number of them that it is above.
  std::vector<std::vector<float>> thresholds;
  std::vector<std::uint8_t> bins;

  /// A histogram has a *slot* for each bin, and these are where each input's start, and the end.
  std::vector<std::uint32_t> first_slots{0};
  /// Each input's commonest bin. Rows do not list it, so a sparse table costs only what it holds.
  std::vector<std::uint8_t> usual_bins;
  /// The other slots that the rows fall in, and where each row's start.
  std::vector<std::uint32_t> slots;
  std::vector<size_t> row_starts{0};

  size_t outputs;
  /// Rows x outputs.
  std::vector<float> targets;
  std::vector<float> weights;
  std::vector<std::uint8_t> parts;
};

}  // namespace growmlp
