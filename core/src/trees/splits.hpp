#pragma once

#include "trees/binned_rows.hpp"

namespace growmlp {

struct SplitRules {
  size_t depth = 6;
  /// Added to each leaf's curvature.
  double ridge = 3;
  /// Each depth looks at this share of the inputs.
  double input_share = 0.5;
};

struct BinSplit {
  size_t input = 0;
  /// The last on the lower side.
  size_t bin = 0;
  /// In the sum of the leaves' squared slopes over their curvatures.
  double gain = 0;
};

/// Chooses an oblivious tree's splits from histograms, one depth at a time.
class SplitFinder {
 public:
  /// The rows must outlive it.
  SplitFinder(const BinnedRows& rows, const SplitRules& rules) : rows_(rows), rules_(rules) {}

  /// `terms` has `width` numbers for each row of the sample: a curvature, and one or three slopes.
  std::vector<BinSplit> find(std::span<const std::uint32_t> sample, std::span<const float> terms,
                             size_t width, Random& random);

 private:
  template <size_t Width>
  void add_rows(std::span<const std::uint32_t> sample, const float* terms,
                std::span<const std::uint32_t> members, size_t leaves, float* histogram) const;
  template <size_t Width>
  BinSplit best_split(size_t leaves, Random& random);

  const BinnedRows& rows_;
  SplitRules rules_;
  /// Leaves x (slots, and a last one for the whole leaf) x width.
  std::vector<float> histogram_;
  std::vector<std::uint8_t> leaf_of_;
  std::vector<std::uint32_t> members_;
};

}  // namespace growmlp
