#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

namespace growmlp::report {

/// Okabe and Ito's colours, which the colour-blind can tell apart. They repeat after the eighth.
const char* colour(size_t index);

/// Text for HTML or SVG.
std::string escaped(std::string_view text);

/// An SVG text element. It escapes the words.
std::string label(double x, double y, const char* anchor, std::string_view words,
                  const char* style = "");

struct Axis {
  std::string title;
  bool logarithmic = false;
  /// Ticks are no closer than this.
  double least_step = 0;
  double low = INFINITY;
  double high = -HUGE_VAL;

  void include(double value);
  /// From 0 to 1 along the axis, which has a margin around what it includes, and back.
  double share_of(double value) const;
  double at(double share) const;
  std::vector<double> ticks() const;
};

/// An SVG plot, whose marks are clipped to its frame.
class Canvas {
 public:
  static constexpr double kWidth = 400;

  Canvas(Axis x, Axis y, double height) : x_(std::move(x)), y_(std::move(y)), height_(height) {}

  double x(double value) const { return kWidth * x_.share_of(value); }
  double y(double value) const { return height_ * (1 - y_.share_of(value)); }

  void mark(const std::string& element) { marks_ += element + "\n"; }
  void dot(double at_x, double at_y, const char* fill, double radius = 2.4);
  void line(const std::vector<std::pair<double, double>>& points, const char* stroke);
  /// Fills a square grid, given row by row from the top, with a pale tone of each cell's colour.
  void shade(const std::vector<std::string>& fills, size_t side);
  void add_key(std::string words, std::string fill) {
    keys_.emplace_back(std::move(words), std::move(fill));
  }

  /// The centres of such a grid's cells, in each coordinate.
  std::array<std::vector<double>, 2> grid(size_t side) const;
  std::string svg(std::string_view title = "") const;

 private:
  Axis x_;
  Axis y_;
  double height_;
  std::string marks_;
  std::vector<std::pair<std::string, std::string>> keys_;
};

}  // namespace growmlp::report
