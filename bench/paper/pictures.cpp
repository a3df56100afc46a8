#include "pictures.hpp"

#include <fmt/format.h>

#include "report/figures.hpp"
#include "support/files.hpp"

namespace growmlp::paper {
namespace {

using report::Canvas;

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
  report::Axis xs{chart.x_label, false, 1};
  report::Axis ys{chart.y_label, chart.logarithmic};
  for (const Curve& curve : chart.curves) {
    for (const auto& [x, y] : curve.points) {
      xs.include(x);
      ys.include(y);
    }
  }
  Canvas canvas(xs, ys, 280);
  for (size_t i = 0; i < chart.curves.size(); ++i) {
    for (const auto& [x, y] : chart.curves[i].points) canvas.dot(x, y, report::colour(i));
    canvas.line(chart.curves[i].points, report::colour(i));
    canvas.add_key(chart.curves[i].label, report::colour(i));
  }
  replace_file(path, canvas.svg(chart.title));
}

void draw_boundary(const std::string& title, const Model& model, const Table& table,
                   const std::filesystem::path& path) {
  Canvas canvas = report::prediction_map(model, table);
  const PlacedLayer& layer = model.network.shape.layers()[0];
  for (size_t unit = 0; unit < layer.units && layer.fan_in(unit) == 2; ++unit) {
    draw_unit_line(canvas, model.schema, model.network.unit(0, unit));
  }
  replace_file(path, canvas.svg(title));
}

}  // namespace growmlp::paper
