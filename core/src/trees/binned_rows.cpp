#include "trees/binned_rows.hpp"

#include <numeric>

#include "engine/tile_reader.hpp"
#include "trees/forest.hpp"

namespace growmlp {
namespace {

/// A common value takes a bin of its own, and the other values share out the rest.
std::vector<float> thresholds_of(std::span<const float> values, size_t most_bins) {
  constexpr size_t kEnoughValues = 8000;
  std::vector<float> sorted(values.begin(),
                            values.begin() + std::min(values.size(), kEnoughValues));
  std::ranges::sort(sorted);
  std::vector<float> thresholds;
  for (size_t end = 1, start = 0; end < sorted.size() && thresholds.size() + 1 < most_bins; ++end) {
    if (sorted[end] == sorted[end - 1]) continue;
    const size_t next = std::ranges::upper_bound(sorted, sorted[end]) - sorted.begin();
    const size_t wanted = (sorted.size() - start) / (most_bins - thresholds.size());
    if (end - start < wanted && next - start < 2 * wanted) continue;
    // Halfway, so that rounding cannot carry a common value across.
    const float middle = sorted[end - 1] / 2 + sorted[end] / 2;
    thresholds.push_back(middle < sorted[end] ? middle : sorted[end - 1]);
    start = end;
  }
  return thresholds;
}

}  // namespace

BinnedRows::BinnedRows(const RowSource& source, size_t most_bins, Random random)
    : outputs(source.targets()),
      targets(source.rows() * outputs),
      weights(source.rows()),
      parts(source.rows()) {
  std::vector<size_t> places(rows());
  std::iota(places.begin(), places.end(), 0);
  random.shuffle(std::span(places));
  std::vector<float> values(source.inputs() * rows());
  const size_t* place = places.data();
  for_each_row(source, [&](auto own_inputs, auto own_targets, double weight, size_t part) {
    const size_t row = *place++;
    for (size_t k = 0; k < own_inputs.size(); ++k)
      values[k * rows() + row] = as_float32(own_inputs[k]);
    std::ranges::transform(own_targets, &targets[row * outputs], as_float32);
    weights[row] = static_cast<float>(weight);
    parts[row] = static_cast<std::uint8_t>(part);
  });
  for (size_t input = 0; input < source.inputs(); ++input) {
    const auto own = std::span(values).subspan(input * rows(), rows());
    const std::vector<float>& cuts = thresholds.emplace_back(thresholds_of(own, most_bins));
    std::vector<size_t> counts(cuts.size() + 1);
    for (const float value : own) ++counts[bins.emplace_back(bin_of(cuts, value))];
    usual_bins.push_back(std::ranges::max_element(counts) - counts.begin());
    first_slots.push_back(first_slots.back() + counts.size());
  }
  for (size_t row = 0; row < rows(); ++row) {
    for (size_t input = 0; input < inputs(); ++input) {
      const std::uint8_t bin = bins[input * rows() + row];
      if (bin != usual_bins[input]) slots.push_back(first_slots[input] + bin);
    }
    row_starts.push_back(slots.size());
  }
}

}  // namespace growmlp
