#include "export/integer/knots.hpp"

#include <algorithm>

#include "export/integer/columns.hpp"

namespace growmlp::exporting {
namespace {

/// In steps of a height, of which rounding loses half anyway.
constexpr double kHeightTolerance = 0.75;

/// Whether straight lines from `start` to `end` pass within the tolerance of every knot between.
bool lines_suffice(std::span<const Curve> curves, double start, double end) {
  const std::vector<double>& knots = curves[0].knots;
  for (const Curve& curve : curves) {
    const double first = curve(start);
    const double slope = (curve(end) - first) / (end - start);
    for (size_t k = std::ranges::upper_bound(knots, start) - knots.begin();
         k < knots.size() && knots[k] < end; ++k) {
      if (std::abs(first + slope * (knots[k] - start) - curve.heights[k]) > kHeightTolerance)
        return false;
    }
  }
  return true;
}

}  // namespace

std::vector<std::int32_t> encode_knots(std::span<const Curve> curves, bool bytes) {
  const std::vector<double>& knots = curves[0].knots;
  std::vector<std::int32_t> numbers;
  for (double start = 0;;) {
    for (const Curve& curve : curves)
      numbers.push_back(static_cast<std::int32_t>(std::lround(curve(start))));
    if (start >= knots.back()) return numbers;
    // The next knot is as far as it can be. The nearest choice always suffices.
    const size_t next = std::ranges::upper_bound(knots, start) - knots.begin();
    const auto gap = [&](size_t choice) {
      return bytes ? gap_of_byte(choice) : knots[next + choice] - start;
    };
    size_t choice = 0;
    while (start + gap(choice) < knots.back() &&
           lines_suffice(curves, start, start + gap(choice + 1)))
      ++choice;
    numbers.push_back(bytes ? static_cast<std::int8_t>(choice)
                            : static_cast<std::int32_t>(gap(choice)));
    start += gap(choice);
  }
}

}  // namespace growmlp::exporting
