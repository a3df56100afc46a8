#include <algorithm>

#include "engine/losses.hpp"
#include "features/encoding.hpp"
#include "growmlp/explain.hpp"
#include "report/figures.hpp"
#include "support/ranking.hpp"
#include "trust/signals.hpp"

namespace growmlp::report {
namespace {

std::string scatter(Axis across, Axis up, std::span<const double> xs, std::span<const double> ys,
                    double height) {
  for (size_t row = 0; row < xs.size(); ++row) {
    if (std::isnan(xs[row])) continue;
    across.include(xs[row]);
    up.include(ys[row]);
  }
  if (across.low > across.high) return "";
  Canvas canvas(across, up, height);
  canvas.line({{across.low, 0}, {across.high, 0}}, "#bbb");
  for (size_t row = 0; row < xs.size(); ++row) canvas.dot(xs[row], ys[row], "#0072B288", 1.6);
  return canvas.svg();
}

}  // namespace

std::string column_effects(const Model& model, const Table& table) {
  constexpr size_t kMostPlots = 6;
  constexpr size_t kMostDots = 500;
  const Schema& schema = model.schema;
  // With more classes, each row's reasons are for a class of its own.
  if (schema.classes.size() > 2) return "";
  std::vector<size_t> rows;
  for (size_t row = 0; row < table.rows(); row += table.rows() / kMostDots + 1) rows.push_back(row);
  const Table drawn = table.select(rows);
  const Reasons all = reasons(model, drawn);
  const std::vector<size_t> classes = predict(model, drawn).classes;
  const ByColumn importances = column_importances(model);
  std::string plots;
  size_t count = 0;
  for (const size_t c : largest_first(importances.values)) {
    const auto input = std::ranges::find(schema.inputs, all.columns[c], &Variable::name);
    if (importances.values[c] == 0 || input == schema.inputs.end() ||
        input->kind != Variable::Kind::number || ++count > kMostPlots)
      continue;
    std::vector<double> shares(rows.size());
    for (size_t row = 0; row < shares.size(); ++row) {
      const double sign = classes.empty() || classes[row] == 1 ? 1 : -1;
      shares[row] = sign * all.values[row * schema.targets.size() * all.columns.size() + c];
    }
    plots +=
        scatter({input->name},
                {classes.empty() ? schema.targets[0].name : "log-odds of " + schema.classes[1]},
                numbers_in(drawn, input->name), shares, 130);
  }
  return plots.empty() ? "" : "<div class=\"curves\">" + plots + "</div>";
}

std::string residuals_in_order(const Model& model, const Table& table) {
  const Schema& schema = model.schema;
  const std::vector<double> predicted = predict(model, table).values;
  std::vector<double> residuals = numbers_in(table, schema.targets[0].name);
  std::vector<double> places(table.rows());
  for (size_t row = 0; row < places.size(); ++row) {
    const double own = predicted[row * schema.targets.size()];
    residuals[row] =
        loss_of(schema).logarithmic ? std::log(residuals[row] / own) : residuals[row] - own;
    places[row] = 100 * (static_cast<double>(row) + 0.5) / static_cast<double>(places.size());
  }
  return scatter(
      {"per cent of the way through the rows"},
      {loss_of(schema).logarithmic ? "log of actual over predicted" : "actual less predicted"},
      places, residuals, 280);
}

}  // namespace growmlp::report
