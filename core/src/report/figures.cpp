#include "report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "features/encoding.hpp"
#include "trust/signals.hpp"
#include "validation/sample.hpp"

namespace growmlp::report {
namespace {

constexpr size_t kMostKeys = 8;

/// From blue to orange, in few enough steps to draw as regions.
std::string tone(double share) {
  const double step = std::round(12 * std::clamp(share, 0.0, 1.0)) / 12;
  return fmt::format("#{:02x}{:02x}{:02x}", static_cast<int>(240 * step),
                     static_cast<int>(70 + 130 * std::min(step, 1 - step) * 2),
                     static_cast<int>(220 * (1 - step)));
}

}  // namespace

std::string size_curve(const Fitted& fitted) {
  const Model& model = fitted.model;
  std::vector<std::pair<double, double>> points;
  points.reserve(model.curve.size());
  for (const CurvePoint& point : model.curve) points.emplace_back(point.parameters, point.error);
  for (const GrowthStep& step : fitted.report.history)
    points.emplace_back(step.parameters, step.criterion);
  if (points.size() < 2) return "";
  const char* measure = model.curve.empty()                   ? "criterion"
                        : model.schema.task == Task::classify ? "held-out misclassification rate"
                                                              : "held-out RMSE";
  Axis sizes{"parameters", true, 1};
  Axis errors{measure};
  for (const auto& [size, error] : points) {
    sizes.include(size);
    errors.include(error);
  }
  errors.logarithmic = errors.low > 0 && errors.high > 5 * errors.low;
  Canvas canvas(sizes, errors, 280);
  canvas.line(points, colour(0));
  for (const auto& [size, error] : points) {
    const bool kept = size == static_cast<double>(model.parameters());
    canvas.dot(size, error, colour(kept ? 1 : 0), kept ? 5 : 2.4);
  }
  canvas.add_key("the size kept", colour(1));
  return canvas.svg();
}

std::string predicted_against_actual(const Model& model, const Table& table) {
  constexpr size_t kMostTargets = 6;
  const std::vector<Variable>& targets = model.schema.targets;
  const std::vector<double> predictions = predict(model, table).values;
  std::string plots;
  for (size_t c = 0; c < std::min(targets.size(), kMostTargets); ++c) {
    const std::vector<double> actual = numbers_in(table, targets[c].name);
    Axis across{"actual " + targets[c].name};
    for (size_t row = 0; row < actual.size(); ++row) {
      across.include(actual[row]);
      across.include(predictions[row * targets.size() + c]);
    }
    Axis up = across;
    up.title = "predicted";
    Canvas canvas(across, up, 340);
    for (size_t row = 0; row < actual.size(); ++row)
      canvas.dot(actual[row], predictions[row * targets.size() + c], "#0072B288", 2);
    canvas.line({{across.low, across.low}, {across.high, across.high}}, colour(1));
    plots += canvas.svg();
  }
  return plots;
}

std::string confusion_matrix(const Schema& schema, const Score& score) {
  constexpr size_t kMostClassesShown = 40;
  const size_t shown = std::min(schema.classes.size(), kMostClassesShown);
  std::string html = "<table class=\"confusion\"><tr><th>";
  for (size_t c = 0; c < shown; ++c) html += "<th>" + escaped(schema.classes[c]);
  for (size_t truth = 0; truth < shown; ++truth) {
    const std::vector<size_t>& counts = score.confusion[truth];
    html += "\n<tr><th>" + escaped(schema.classes[truth]);
    for (size_t c = 0; c < shown; ++c) {
      const double share =
          static_cast<double>(counts[c]) / std::accumulate(counts.begin(), counts.end(), 1e-9);
      html += fmt::format("<td style=\"background:{}{:02x}\">{}", colour(c == truth ? 0 : 1),
                          static_cast<int>(150 * std::sqrt(share)),
                          counts[c] == 0 ? "" : std::to_string(counts[c]));
    }
  }
  return html + "</table>" +
         (shown < schema.classes.size() ? fmt::format("<p>The first {} classes.</p>", shown) : "");
}

bool has_two_inputs(const Schema& schema) {
  return schema.input_columns().size() == 2 && !schema.exposure &&
         std::ranges::none_of(schema.inputs, &Variable::reads_labels);
}

Canvas prediction_map(const Model& model, const Table& table) {
  constexpr size_t kSide = 200;
  const Schema& schema = model.schema;
  const std::vector<std::string> names = schema.input_columns();
  const std::array cells{numbers_in(table, names[0]), numbers_in(table, names[1])};
  std::array axes{Axis{names[0]}, Axis{names[1]}};
  for (size_t c = 0; c < 2; ++c) {
    for (const double cell : cells[c]) axes[c].include(cell);
    if (axes[c].low > axes[c].high) axes[c].include(0);
  }
  Canvas canvas(axes[0], axes[1], Canvas::kWidth);
  Table grid;
  const auto centres = canvas.grid(kSide);
  for (size_t c = 0; c < 2; ++c) grid.add_column(names[c], centres[c]);
  const Predictions predictions = predict(model, grid);

  std::vector<std::string> regions(grid.rows());
  std::vector<std::string> dots(table.rows());
  if (schema.task == Task::classify) {
    std::ranges::transform(predictions.classes, regions.begin(), colour);
    for_each_class(schema, table, [&](size_t row, size_t own) {
      dots[row] = own < schema.classes.size() ? colour(own) : "#888";
    });
    for (size_t c = 0; c < std::min(schema.classes.size(), kMostKeys); ++c)
      canvas.add_key(schema.classes[c], colour(c));
  } else {
    Axis target{schema.targets[0].name};
    const std::vector<double> actual = numbers_in(table, target.title);
    for (const double value : actual) target.include(value);
    for (size_t row = 0; row < dots.size(); ++row) dots[row] = tone(target.share_of(actual[row]));
    for (size_t cell = 0; cell < regions.size(); ++cell)
      regions[cell] = tone(target.share_of(predictions.values[cell * schema.targets.size()]));
    for (const double value : {target.high, (target.low + target.high) / 2, target.low})
      canvas.add_key(fmt::format("{} {:.4g}", target.title, value), tone(target.share_of(value)));
  }
  canvas.shade(regions, kSide);
  for (size_t row = 0; row < dots.size(); ++row)
    canvas.dot(cells[0][row], cells[1][row], dots[row].c_str(), dots.size() > 500 ? 1.3 : 2.4);
  return canvas;
}

}  // namespace growmlp::report
