#include "report/canvas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace growmlp::report {
namespace {

double position(const Axis& axis, double value) {
  return axis.logarithmic ? std::log10(value) : value;
}

/// The positions of its two ends.
std::pair<double, double> ends(const Axis& axis) {
  const double low = position(axis, axis.low);
  const double high = position(axis, axis.high);
  const double margin = high > low ? 0.05 * (high - low) : std::max(1.0, std::abs(low) / 10);
  return {low - margin, high + margin};
}

}  // namespace

const char* colour(size_t index) {
  constexpr std::array kColours{"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                                "#E69F00", "#56B4E9", "#000000", "#F0E442"};
  return kColours[index % kColours.size()];
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return safe;
}

std::string label(double x, double y, const char* anchor, std::string_view words,
                  const char* style) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" {}>{}</text>\n", x, y,
                     anchor, style, escaped(words));
}

void Axis::include(double value) {
  low = std::min(low, value);
  high = std::max(high, value);
}

double Axis::share_of(double value) const {
  const auto [first, last] = ends(*this);
  return (position(*this, value) - first) / (last - first);
}

double Axis::at(double share) const {
  const auto [first, last] = ends(*this);
  const double place = first + share * (last - first);
  return logarithmic ? std::pow(10, place) : place;
}

std::vector<double> Axis::ticks() const {
  constexpr int kMost = 8;
  const double first = at(0);
  const double last = at(1);
  std::vector<double> values;
  if (!std::isnormal(last - first)) return values;
  if (logarithmic && last > 5 * first) {
    const auto lowest = static_cast<int>(std::floor(std::log10(first)));
    const int powers = static_cast<int>(std::log10(last)) - lowest + 1;
    for (int power = lowest; power < lowest + powers; power += 1 + powers / kMost) {
      for (const double digit : powers > 4 ? std::vector{1.0} : std::vector{1.0, 2.0, 5.0})
        values.push_back(digit * std::pow(10, power));
    }
  } else {
    double step = std::pow(10, std::floor(std::log10((last - first) / kMost)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= (last - first) / step > kMost ? factor : 1;
    step = std::max(step, least_step);
    for (int i = 0; i <= kMost; ++i) values.push_back((std::ceil(first / step) + i) * step);
  }
  std::erase_if(values, [&](double value) { return value < first || value > last; });
  return values;
}

void Canvas::dot(double at_x, double at_y, const char* fill, double radius) {
  if (std::isnan(at_x + at_y)) return;
  mark(fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)", x(at_x), y(at_y),
                   radius, fill));
}

void Canvas::line(const std::vector<std::pair<double, double>>& points, const char* stroke) {
  std::string places;
  for (const auto& [at_x, at_y] : points) places += fmt::format("{:.1f},{:.1f} ", x(at_x), y(at_y));
  mark(fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="1.5"/>)", places,
                   stroke));
}

std::array<std::vector<double>, 2> Canvas::grid(size_t side) const {
  const auto centre = [&](size_t index) {
    return (static_cast<double>(index) + 0.5) / static_cast<double>(side);
  };
  std::array<std::vector<double>, 2> cells;
  for (size_t cell = 0; cell < side * side; ++cell) {
    cells[0].push_back(x_.at(centre(cell % side)));
    cells[1].push_back(y_.at(1 - centre(cell / side)));
  }
  return cells;
}

void Canvas::shade(const std::vector<std::string>& fills, size_t side) {
  std::map<std::string, std::string> runs;
  for (size_t first = 0, end = 1; first < fills.size(); first = end++) {
    while (end % side != 0 && fills[end] == fills[first]) ++end;
    runs[fills[first]] +=
        fmt::format("M{0} {1}h{2}v1h-{2}z", first % side, first / side, end - first);
  }
  const auto cells = static_cast<double>(side);
  for (const auto& [fill, path] : runs) {
    mark(fmt::format(
        R"svg(<path transform="scale({} {})" fill="{}" opacity="0.3" shape-rendering="crispEdges" d="{}"/>)svg",
        kWidth / cells, height_ / cells, fill, path));
  }
}

std::string Canvas::svg(std::string_view title) const {
  constexpr double kLeft = 70;
  const double top = title.empty() ? 8 : 36;
  std::string rules;
  std::string around =
      label(kWidth / 2, -14, "middle", title, R"(font-size="14" font-weight="bold")");
  for (const double tick : x_.ticks())
    around += label(x(tick), height_ + 16, "middle", fmt::format("{:g}", tick));
  for (const double tick : y_.ticks()) {
    around += label(-6, y(tick) + 4, "end", fmt::format("{:g}", tick));
    rules += fmt::format("M0 {:.1f}h{}", y(tick), kWidth);
  }
  around += label(kWidth / 2, height_ + 34, "middle", x_.title);
  around += label(-height_ / 2, -56, "middle", y_.title, "transform=\"rotate(-90)\"");
  double bottom = height_ + 40;
  for (const auto& [words, fill] : keys_) {
    bottom += 16;
    around +=
        fmt::format(R"(<path d="M0 {}h18" stroke="{}" stroke-width="4"/>)", bottom - 4, fill) +
        label(24, bottom, "start", words);
  }
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" font-family="sans-serif" font-size="12">
<rect width="{0}" height="{1}" fill="white"/><g transform="translate({2} {3})">
<svg width="{4}" height="{5}"><path d="{6}" stroke="#eee"/>
{7}</svg><rect width="{4}" height="{5}" fill="none" stroke="#444"/>
{8}</g></svg>
)svg",
      kLeft + kWidth + 18, top + bottom + 10, kLeft, top, kWidth, height_, rules, marks_, around);
}

}  // namespace growmlp::report
