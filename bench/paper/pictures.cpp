#include "pictures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "data/files.hpp"
#include "data/sample.hpp"

namespace growmlp::paper {
namespace {

// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr std::array kColours{"#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"};
constexpr double kLeft = 62;
constexpr double kTop = 36;
constexpr double kWidth = 400;

struct Range {
  double low = INFINITY;
  double high = -INFINITY;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  Range padded() const {
    const double margin = high > low ? 0.05 * (high - low) : 1;
    return {low - margin, high + margin};
  }
  double at(double share) const { return low + share * (high - low); }

  /// Round values, at most about eight, and no closer than `least_step`.
  std::vector<double> ticks(double least_step) const {
    double step = std::pow(10, std::floor(std::log10((high - low) / 8)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= (high - low) / step > 8 ? factor : 1;
    step = std::max(step, least_step);
    std::vector<double> values;
    for (auto i = static_cast<int>(std::ceil(low / step)); i * step <= high; ++i)
      values.push_back(i * step);
    return values;
  }

  /// For a range of logarithms: 1, 2 and 5 times each power of ten.
  std::vector<double> logarithmic_ticks() const {
    std::vector<double> values;
    for (auto power = static_cast<int>(std::floor(low)); power <= high; ++power) {
      for (const double digit : {1, 2, 5}) values.push_back(power + std::log10(digit));
    }
    std::erase_if(values, [&](double value) { return value < low || value > high; });
    return values;
  }
};

/// An SVG plot, whose marks are clipped to its frame.
class Canvas {
 public:
  Canvas(Range x, Range y, double height) : x_(x), y_(y), height_(height) {}

  double x(double value) const { return kWidth * (value - x_.low) / (x_.high - x_.low); }
  double y(double value) const { return height_ * (y_.high - value) / (y_.high - y_.low); }

  void mark(const std::string& element) { marks_ += element + "\n"; }
  void dot(double at_x, double at_y, const char* colour, double radius = 2.4) {
    mark(fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)", x(at_x), y(at_y),
                     radius, colour));
  }

  void save(const Chart& chart, const std::filesystem::path& path) const {
    std::string below;
    std::string around =
        text(kWidth / 2, -14, "middle", chart.title, R"(font-size="14" font-weight="bold")");
    for (const double tick : x_.ticks(1)) {
      around += text(x(tick), height_ + 16, "middle", fmt::format("{:g}", tick));
    }
    for (const double tick : chart.logarithmic ? y_.logarithmic_ticks() : y_.ticks(0)) {
      around += text(-6, y(tick) + 4, "end",
                     fmt::format("{:g}", chart.logarithmic ? std::pow(10, tick) : tick));
      if (chart.curves.empty()) continue;
      below += fmt::format(R"(<path d="M0 {:.1f}h{}" stroke="#e4e4e4"/>)", y(tick), kWidth);
    }
    around += text(kWidth / 2, height_ + 34, "middle", chart.x_label);
    around += text(-height_ / 2, -48, "middle", chart.y_label, "transform=\"rotate(-90)\"");
    double bottom = height_ + 40;
    for (size_t i = 0; i < chart.curves.size(); ++i) {
      bottom += 16;
      around += fmt::format(R"(<path d="M0 {}h18" stroke="{}" stroke-width="3"/>)", bottom - 4,
                            kColours.at(i));
      around += text(24, bottom, "start", chart.curves[i].label);
    }
    replace_file(
        path,
        fmt::format(
            R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" font-family="sans-serif" font-size="12">
<rect width="{0}" height="{1}" fill="white"/><g transform="translate({2} {3})">
<svg width="{4}" height="{5}">{6}
{7}</svg><rect width="{4}" height="{5}" fill="none" stroke="#444"/>
{8}</g></svg>
)svg",
            kLeft + kWidth + 18, kTop + bottom + 10, kLeft, kTop, kWidth, height_, below, marks_,
            around));
  }

 private:
  static std::string text(double at_x, double at_y, const char* anchor, const std::string& words,
                          const char* style = "") {
    return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" {}>{}</text>\n", at_x,
                       at_y, anchor, style, words);
  }

  Range x_;
  Range y_;
  double height_;
  std::string marks_;
};

void shade_regions(Canvas& canvas, const Model& model, const Range& xs, const Range& ys) {
  constexpr size_t kCells = 200;
  std::array<std::vector<double>, 2> grid;
  for (size_t row = 0; row < kCells; ++row) {
    for (size_t column = 0; column < kCells; ++column) {
      grid[0].push_back(xs.at((static_cast<double>(column) + 0.5) / kCells));
      grid[1].push_back(ys.at(1 - (static_cast<double>(row) + 0.5) / kCells));
    }
  }
  Table table;
  for (size_t c = 0; c < 2; ++c) table.add_column(model.schema.inputs[c].name, grid.at(c));
  const std::vector<size_t> classes = predict(model, table).classes;
  std::string runs;
  for (size_t first = 0, end = 1; first < classes.size(); first = end++) {
    while (end % kCells != 0 && classes[end] == classes[first]) ++end;
    if (classes[first] == 0) continue;
    runs +=
        fmt::format("M{} {}h{}v1h-{}z", first % kCells, first / kCells, end - first, end - first);
  }
  canvas.mark(fmt::format(
      R"svg(<rect width="{0}" height="{0}" fill="#dcecf6"/><path transform="scale({1})" fill="#fbe3d2" d="{2}"/>)svg",
      kWidth, kWidth / kCells, runs));
}

void draw_unit_line(Canvas& canvas, const Schema& schema, std::span<const double> unit) {
  // In standardised inputs: the line's nearest point to the origin, and far along it both ways.
  const double length = std::hypot(unit[1], unit[2]);
  const double a = unit[1] / length;
  const double b = unit[2] / length;
  const double distance = -unit[0] / length;
  const auto end = [&](double along) {
    const auto& inputs = schema.inputs;
    return fmt::format("{:.1f} {:.1f}",
                       canvas.x(inputs[0].offset + inputs[0].spread * (distance * a - along * b)),
                       canvas.y(inputs[1].offset + inputs[1].spread * (distance * b + along * a)));
  };
  canvas.mark(
      fmt::format(R"(<path d="M{}L{}" stroke="#555" stroke-width="0.6"/>)", end(-10), end(10)));
}

}  // namespace

void draw_chart(const Chart& chart, const std::filesystem::path& path) {
  const auto height = [&](double value) { return chart.logarithmic ? std::log10(value) : value; };
  Range xs;
  Range ys;
  for (const Curve& curve : chart.curves) {
    for (const auto& [x, y] : curve.points) {
      xs.include(x);
      ys.include(height(y));
    }
  }
  Canvas canvas(xs.padded(), ys.padded(), 280);
  for (size_t i = 0; i < chart.curves.size(); ++i) {
    std::string points;
    for (const auto& [x, y] : chart.curves[i].points) {
      points += fmt::format("{:.1f},{:.1f} ", canvas.x(x), canvas.y(height(y)));
      canvas.dot(x, height(y), kColours.at(i));
    }
    canvas.mark(fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="1.5"/>)",
                            points, kColours.at(i)));
  }
  canvas.save(chart, path);
}

void draw_boundary(const std::string& title, const Model& model, const Table& table,
                   const std::filesystem::path& path) {
  Range xs;
  Range ys;
  for (size_t row = 0; row < table.rows(); ++row) {
    xs.include(table.number(0, row));
    ys.include(table.number(1, row));
  }
  Canvas canvas(xs.padded(), ys.padded(), kWidth);
  shade_regions(canvas, model, xs.padded(), ys.padded());
  const PlacedLayer& layer = model.network.shape.layers()[0];
  for (size_t unit = 0; unit < layer.units && layer.fan_in(unit) == 2; ++unit) {
    draw_unit_line(canvas, model.schema, model.network.unit(0, unit));
  }
  for_each_class(model.schema, table, [&](size_t row, size_t label) {
    canvas.dot(table.number(0, row), table.number(1, row), kColours.at(label),
               table.rows() > 500 ? 1.1 : 2.4);
  });
  canvas.save({title, table.name(0), table.name(1), {}}, path);
}

}  // namespace growmlp::paper
