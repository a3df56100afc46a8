#include "features/asinh_transform.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp {
namespace {

/// Twice a normal distribution's.
constexpr double kHeavyKurtosis = 6;
/// A column with fewer distinct values than this is likely a code, and gets no transform.
constexpr size_t kFewestValues = 5;

struct Tails {
  double mean = 0;
  double deviation = 0;
  double skew = 0;
  double kurtosis = 0;

  double wildness() const { return kurtosis + 2 * skew * skew; }
};

Tails tails_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double second = 0;
  double third = 0;
  double fourth = 0;
  for (const double value : values) {
    const double square = (value - mean) * (value - mean);
    second += square / count;
    third += square * (value - mean) / count;
    fourth += square * square / count;
  }
  return {mean, std::sqrt(second), third / std::pow(second, 1.5), fourth / (second * second)};
}

/// For a column whose sizes span decades, a transform that is their logarithm. Any other would
/// crowd the small ones together, closer than an integer header can tell apart.
std::optional<AsinhTransform> logarithm_for(const Variable& raw,
                                            const std::vector<double>& sorted) {
  // The median over the twentieth part is 11 for a normal distribution, and 14 for an exponential.
  constexpr double kLeastRatio = 60;
  constexpr double kRounding = 1e-9;
  if (!(raw.spread > 0)) return std::nullopt;
  const double zero = -raw.offset / raw.spread;
  std::vector<double> sizes;
  for (const double value : sorted) {
    if (std::abs(value - zero) > kRounding * (1 + std::abs(zero)))
      sizes.push_back(std::abs(value - zero));
  }
  std::ranges::sort(sizes);
  if (sizes.empty() || sizes[sizes.size() / 2] < kLeastRatio * sizes[sizes.size() / 20])
    return std::nullopt;
  // An int32 must hold both the width and the range.
  const double width = std::max(sizes[sizes.size() / 100], 1e-6 * sizes.back());
  return std::isnormal(width * raw.spread) ? std::optional(AsinhTransform{zero, width})
                                           : std::nullopt;
}

/// `sorted` holds the column's scaled values.
Variable with_best_transform(const Variable& raw, const std::vector<double>& sorted) {
  const auto quantile = [&](size_t quarters) { return sorted[quarters * (sorted.size() - 1) / 4]; };
  std::vector<double> widths{2, 0.5, 0.125};
  // One outlier can make the standard deviation dwarf all the others.
  const double quartile_range = quantile(3) - quantile(1);
  if (quartile_range > 0 && quartile_range < widths.back()) widths.push_back(quartile_range);
  Variable best = raw;
  double least = tails_of(sorted).wildness();
  std::vector<double> values(sorted.size());
  if (const auto logarithm = logarithm_for(raw, sorted)) {
    std::ranges::transform(sorted, values.begin(), *logarithm);
    const Tails tails = tails_of(values);
    best.asinh = {0, logarithm->width * raw.spread};
    std::tie(best.offset, best.spread) = std::pair(tails.mean, tails.deviation);
    return best;
  }
  for (const double centre : {quantile(0), quantile(2), quantile(4)}) {
    for (const double width : widths) {
      std::ranges::transform(sorted, values.begin(), AsinhTransform{centre, width});
      const Tails tails = tails_of(values);
      if (!(tails.wildness() < least) || !std::isnormal(width * raw.spread)) continue;
      least = tails.wildness();
      best.asinh = {raw.offset + centre * raw.spread, width * raw.spread};
      best.offset = tails.mean;
      best.spread = tails.deviation;
    }
  }
  return best;
}

}  // namespace

Schema with_asinh_transforms(Schema schema, const MemoryRows& rows) {
  std::vector<double> values(rows.rows());
  for (size_t input = 0; input < rows.inputs(); ++input) {
    if (schema.inputs[input].kind != Variable::Kind::number) continue;
    for (size_t row = 0; row < rows.rows(); ++row) values[row] = rows.inputs_of(row)[input];
    if (!(tails_of(values).kurtosis > kHeavyKurtosis)) continue;
    std::ranges::sort(values);
    size_t distinct = 1;
    for (size_t i = 1; i < values.size(); ++i) distinct += values[i] == values[i - 1] ? 0 : 1;
    if (distinct >= kFewestValues)
      schema.inputs[input] = with_best_transform(schema.inputs[input], values);
  }
  return schema;
}

}  // namespace growmlp
