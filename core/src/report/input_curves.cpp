#include <fmt/format.h>

#include "features/scaling.hpp"
#include "report/figures.hpp"

namespace growmlp::report {
namespace {

/// In the column's own units, over its training range, or else over the knots.
std::string plot_curves(const ColumnEncoding& column) {
  // A curve is straight between knots in scaled units only: an asinh transform bends it.
  constexpr int kPiecesPerInterval = 4;
  const Variable& scaling = column.variables[0];
  const auto cell_at = [&](double scaled) {
    const double x = unstandardise(scaling, scaled);
    return scaling.asinh ? scaling.asinh->centre + scaling.asinh->width * std::sinh(x) : x;
  };
  Axis across{column.name()};
  Axis up{"curve's value"};
  std::vector<std::vector<std::pair<double, double>>> lines;
  for (const Variable& input : column.variables) {
    if (!input.curve) continue;
    const std::vector<double>& knots = input.curve->knots;
    const auto [least, most] =
        scaling.range.value_or(std::pair(cell_at(knots.front()), cell_at(knots.back())));
    auto& points = lines.emplace_back();
    const auto add = [&](double cell) {
      if (!std::isfinite(cell)) return;
      points.emplace_back(cell, input.scaled(cell));
      across.include(cell);
      up.include(points.back().second);
    };
    add(least);
    const int pieces = scaling.asinh ? kPiecesPerInterval : 1;
    for (size_t k = 0; k < knots.size(); ++k) {
      for (int piece = 0; piece < (k + 1 < knots.size() ? pieces : 1); ++piece) {
        const double step = piece == 0 ? 0 : (knots[k + 1] - knots[k]) * piece / pieces;
        const double cell = cell_at(knots[k] + step);
        if (cell > least && cell < most) add(cell);
      }
    }
    add(most);
  }
  if (across.low > across.high) return "";
  across.logarithmic = scaling.asinh && across.low > 0 && across.high > 100 * across.low;
  Canvas canvas(across, up, 130);
  for (size_t c = 0; c < lines.size(); ++c) canvas.line(lines[c], colour(c));
  return canvas.svg();
}

}  // namespace

std::string input_curves(const Schema& schema) {
  constexpr size_t kMostPlots = 24;
  std::string plots;
  size_t count = 0;
  for (const ColumnEncoding& column : column_encodings(schema.inputs)) {
    if (!column.curves.empty() && ++count <= kMostPlots) plots += plot_curves(column);
  }
  if (count == 0) return "";
  return fmt::format(
      "<div class=\"curves\">{}</div>{}", plots,
      count > kMostPlots ? fmt::format("<p>{} more not shown.</p>", count - kMostPlots) : "");
}

}  // namespace growmlp::report
