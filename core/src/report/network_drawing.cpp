#include <fmt/format.h>

#include <algorithm>

#include "engine/activation.hpp"
#include "features/conforming.hpp"
#include "report/figures.hpp"
#include "support/ranking.hpp"

namespace growmlp::report {
namespace {

constexpr size_t kMostDrawn = 20;
constexpr double kDrawingHeight = 360;

/// At most 18 characters, cut between them.
std::string shortened(std::string name) {
  constexpr size_t kLongest = 18;
  size_t letters = 0;
  const auto cut = std::ranges::find_if(
      name, [&](unsigned char byte) { return (byte & 0xC0U) != 0x80 && ++letters > kLongest; });
  return cut == name.end() ? name : std::string(name.begin(), cut) + "…";
}

std::string input_name(const Variable& input) {
  if (input.kind == Variable::Kind::level) return input.name + "=" + input.level;
  if (input.curve) return "curve of " + input.name;
  return input.kind == Variable::Kind::missing ? input.name + " missing" : input.name;
}

std::vector<size_t> inputs_by_importance(const Model& model) {
  const Schema& schema = model.schema;
  const ByColumn importances = column_importances(model);
  std::vector<double> shares;
  for (const Variable& input : schema.inputs) {
    const std::string column = source_columns(schema, {&input.name, 1})[0];
    shares.push_back(importances.values[std::ranges::find(importances.columns, column) -
                                        importances.columns.begin()]);
  }
  return largest_first(shares);
}

struct Node {
  size_t signal;
  double x;
  double y;
};

std::string links_to(const Node& node, const Network& network, const PlacedLayer& layer,
                     std::span<const Node> nodes) {
  const size_t unit = node.signal - layer.first_signal;
  const auto all = std::span(network.weights).subspan(layer.offset, layer.units * layer.width);
  const double largest =
      std::abs(std::ranges::max(all, {}, [](double weight) { return std::abs(weight); }));
  std::string links;
  for (const Node& from : nodes) {
    if (from.signal < layer.first_read || from.signal >= layer.first_read + layer.fan_in(unit) ||
        largest == 0)
      continue;
    const size_t position = layer.row(unit) + 1 + from.signal - layer.first_read;
    if (!network.shape.has_weight(position)) continue;
    const double weight = network.weights[position];
    // Links within a cascade bow out of their column.
    const double bow = from.x == node.x ? (node.y - from.y) / 3 : 0;
    links += fmt::format(
        "<path d=\"M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}\" stroke=\"{}\" "
        "opacity=\"{:.2f}\"/>\n",
        from.x, from.y, (from.x + node.x) / 2 + bow, (from.y + node.y) / 2, node.x, node.y,
        colour(weight > 0 ? 0 : 1), 0.05 + 0.9 * std::abs(weight) / largest);
  }
  return links;
}

}  // namespace

std::string network_drawing(const Model& model) {
  const Schema& schema = model.schema;
  const Architecture& shape = model.network.shape;
  std::vector<PlacedLayer> columns{{{shape.inputs()}}};
  std::ranges::copy_if(shape.layers(), std::back_inserter(columns),
                       [](const Layer& layer) { return layer.units > 0; });
  const std::vector<size_t> inputs = inputs_by_importance(model);
  std::vector<Node> nodes;
  std::string links;
  std::string marks;
  for (size_t index = 0; index < columns.size(); ++index) {
    const PlacedLayer& layer = columns[index];
    const double x =
        125 + 265 * static_cast<double>(index) / static_cast<double>(columns.size() - 1);
    const size_t drawn = std::min(layer.units, kMostDrawn);
    for (size_t unit = 0; unit < drawn; ++unit) {
      const Node node{
          index == 0 ? inputs[unit] : layer.first_signal + unit, x,
          kDrawingHeight * (static_cast<double>(unit) + 0.5) / static_cast<double>(drawn)};
      if (index > 0) links += links_to(node, model.network, layer, nodes);
      nodes.push_back(node);
      marks += fmt::format(R"(<circle cx="{:.0f}" cy="{:.0f}" r="5" fill="white" stroke="#333"/>)",
                           x, node.y);
      if (index == 0) {
        marks +=
            label(x - 10, node.y + 4, "end", shortened(input_name(schema.inputs[node.signal])));
      }
      if (index + 1 < columns.size()) continue;
      marks += label(x + 10, node.y + 4, "start",
                     shortened(schema.task == Task::regress
                                   ? schema.targets[unit].name
                                   : schema.classes[unit + schema.classes.size() - layer.units]));
    }
    marks += label(
        x, kDrawingHeight + 18, "middle",
        drawn < layer.units ? fmt::format("{} of {}", drawn, layer.units) : std::to_string(drawn));
    marks += label(x, kDrawingHeight + 32, "middle",
                   index == 0 ? "inputs" : activation_name(layer.activation));
  }
  return fmt::format(
      "<svg width=\"490\" height=\"{}\" font-size=\"11\"><g fill=\"none\">{}</g>{}</svg>",
      kDrawingHeight + 40, links, marks);
}

}  // namespace growmlp::report
