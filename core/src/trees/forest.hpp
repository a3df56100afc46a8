// Boosted oblivious trees: every node at one depth of a tree asks the same question, so a row's
// leaf is a few comparisons that vectorise.
#pragma once

#include <algorithm>

#include "growmlp/rows.hpp"

namespace growmlp {

/// Trees compare in float32, whose range an input may pass.
inline float as_float32(double value) { return static_cast<float>(std::clamp(value, -1e38, 1e38)); }

/// How many of the rising thresholds the value is above. The search has no branch to mispredict.
inline std::uint8_t bin_of(std::span<const float> thresholds, float value) {
  size_t below = 0;
  for (size_t left = thresholds.size(); left > 1; left -= left / 2)
    below += left / 2 * static_cast<size_t>(value > thresholds[below + left / 2 - 1]);
  return below + (!thresholds.empty() && value > thresholds[below] ? 1 : 0);
}

struct Tree {
  struct Split {
    size_t input = 0;
    float threshold = 0;
  };
  /// Bit d of a row's leaf is set if its input is above the threshold of split d. At most 8.
  std::vector<Split> splits;
  /// Leaves x outputs.
  std::vector<float> leaves;
};

struct Forest {
  /// The outputs before any tree.
  std::vector<double> start;
  std::vector<Tree> trees{};

  /// Adds a multiple of a forest that was grown on the same bins.
  void add(const Forest& other, double factor);
  /// Rows x outputs.
  std::vector<double> outputs(const RowSource& rows, size_t threads) const;
};

}  // namespace growmlp
