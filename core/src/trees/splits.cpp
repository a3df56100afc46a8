#include "trees/splits.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace growmlp {
namespace {

constexpr size_t kMostBins = 256;

/// The sums of a bin, which the compiler adds as one vector.
template <size_t Width>
struct BinSums {
  using Vector [[gnu::vector_size(sizeof(float) * Width), gnu::aligned(4), gnu::may_alias]] = float;
};

/// Adds to `scores` what one leaf would be worth with a split after each bin.
template <size_t Width>
void score_leaf(const float* bins, size_t cuts, const float* whole, float ridge, float* scores) {
  std::array<std::array<float, kMostBins>, Width> below;  // NOLINT(*-member-init)
  std::array<float, Width> sums{};
  for (size_t bin = 0; bin < cuts; ++bin) {
    for (size_t k = 0; k < Width; ++k) below[k][bin] = sums[k] += bins[bin * Width + k];
  }
#pragma omp simd
  for (size_t bin = 0; bin < cuts; ++bin) {
    float lower = 0;
    float upper = 0;
    for (size_t k = 1; k < Width; ++k) {
      lower += below[k][bin] * below[k][bin];
      upper += (whole[k] - below[k][bin]) * (whole[k] - below[k][bin]);
    }
    const float a = below[0][bin] + ridge;
    const float b = whole[0] - below[0][bin] + ridge;
    scores[bin] += (lower * b + upper * a) / (a * b);
  }
}

}  // namespace

template <size_t Width>
void SplitFinder::add_rows(std::span<const std::uint32_t> sample, const float* terms,
                           std::span<const std::uint32_t> members, size_t leaves,
                           float* histogram) const {
  using Vector = typename BinSums<Width>::Vector;
  const size_t whole = rows_.first_slots.back();
  std::fill_n(histogram, leaves * (whole + 1) * Width, 0.0F);
  for (const std::uint32_t member : members) {
    auto* leaf =
        reinterpret_cast<Vector*>(histogram) + (leaf_of_[member] & (leaves - 1)) * (whole + 1);
    const Vector own = reinterpret_cast<const Vector*>(terms)[member];
    const std::uint32_t* slot = rows_.slots.data() + rows_.row_starts[sample[member]];
    const std::uint32_t* end = rows_.slots.data() + rows_.row_starts[sample[member] + 1];
    for (; slot != end; ++slot) leaf[*slot] += own;
    leaf[whole] += own;
  }
}

template <size_t Width>
BinSplit SplitFinder::best_split(size_t leaves, Random& random) {
  using Vector = typename BinSums<Width>::Vector;
  const size_t whole = rows_.first_slots.back();
  const auto ridge = static_cast<float>(rules_.ridge);
  const auto leaf_at = [&](size_t leaf) { return &histogram_[leaf * (whole + 1) * Width]; };
  float unsplit = 0;
  for (size_t leaf = 0; leaf < leaves; ++leaf) {
    const float* sums = leaf_at(leaf) + whole * Width;
    unsplit += std::inner_product(sums + 1, sums + Width, sums + 1, 0.0F) / (sums[0] + ridge);
  }
  BinSplit best;
  const size_t always = random.below(rows_.inputs());
  for (size_t input = 0; input < rows_.inputs(); ++input) {
    const size_t cuts = rows_.thresholds[input].size();
    if (cuts == 0 || (random.uniform() >= rules_.input_share && input != always)) continue;
    std::array<float, kMostBins> scores;  // NOLINT(*-member-init)
    std::fill_n(scores.begin(), cuts, -unsplit);
    for (size_t leaf = 0; leaf < leaves; ++leaf) {
      const float* sums = leaf_at(leaf) + whole * Width;
      if (!(sums[0] > 0)) continue;
      // The usual bin has what the others leave.
      float* bins = leaf_at(leaf) + rows_.first_slots[input] * Width;
      Vector rest = *reinterpret_cast<const Vector*>(sums);
      for (size_t bin = 0; bin <= cuts; ++bin) rest -= reinterpret_cast<Vector*>(bins)[bin];
      reinterpret_cast<Vector*>(bins)[rows_.usual_bins[input]] += rest;
      score_leaf<Width>(bins, cuts, sums, ridge, scores.data());
    }
    const size_t bin = std::max_element(scores.begin(), scores.begin() + cuts) - scores.begin();
    if (scores[bin] > best.gain) best = {input, bin, scores[bin]};
  }
  return best;
}

std::vector<BinSplit> SplitFinder::find(std::span<const std::uint32_t> sample,
                                        std::span<const float> terms, size_t width,
                                        Random& random) {
  const size_t leaf_size = (rows_.first_slots.back() + 1) * width;
  histogram_.resize(leaf_size << (rules_.depth - 1));
  leaf_of_.assign(sample.size(), 0);
  members_.resize(sample.size());
  std::iota(members_.begin(), members_.end(), 0);
  const auto add = width == 2 ? &SplitFinder::add_rows<2> : &SplitFinder::add_rows<4>;
  (this->*add)(sample, terms.data(), members_, 1, histogram_.data());
  std::vector<BinSplit> splits;
  for (size_t leaves = 1;; leaves *= 2) {
    const BinSplit split =
        width == 2 ? best_split<2>(leaves, random) : best_split<4>(leaves, random);
    if (!(split.gain > 0)) return splits;
    splits.push_back(split);
    if (splits.size() == rules_.depth) return splits;

    const std::span<const std::uint8_t> bins = rows_.bins_of(split.input);
    size_t above = 0;
    for (size_t k = 0; k < sample.size(); ++k) {
      const size_t side = bins[sample[k]] > split.bin ? 1 : 0;
      leaf_of_[k] |= side * leaves;
      above += side;
    }
    // Only the smaller side's rows are added up. The other side has the rest of each old leaf.
    const bool counts_above = 2 * above <= sample.size();
    size_t count = 0;
    for (std::uint32_t k = 0; k < sample.size(); ++k) {
      members_[count] = k;
      count += (leaf_of_[k] >= leaves) == counts_above ? 1 : 0;
    }
    float* lower = histogram_.data();
    float* upper = lower + leaves * leaf_size;
    (this->*add)(sample, terms.data(), std::span(members_).first(count), leaves, upper);
    float* rest = counts_above ? lower : upper;
    float* counted = counts_above ? upper : lower;
    const size_t size = leaves * leaf_size;
#pragma omp simd
    for (size_t i = 0; i < size; ++i) {
      const float own = upper[i];
      rest[i] = lower[i] - own;
      counted[i] = own;
    }
  }
}

}  // namespace growmlp
