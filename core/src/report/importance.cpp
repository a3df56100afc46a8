#include <fmt/format.h>

#include <numeric>

#include "engine/losses.hpp"
#include "features/encoding.hpp"
#include "report/figures.hpp"
#include "validation/sample.hpp"

namespace growmlp::report {

std::vector<double> importances(const Model& model, const Table& table) {
  constexpr size_t kMostWork = 1'000'000'000;
  const Schema& schema = model.schema;
  const Architecture& shape = model.network.shape;
  const std::vector<InputGroup> groups = group_inputs(schema, table);
  std::vector<size_t> usable(schema.task == Task::regress ? table.rows() : 0);
  std::iota(usable.begin(), usable.end(), 0);
  if (schema.task == Task::classify) {
    for_each_class(schema, table, [&](size_t row, size_t own) {
      if (own < schema.classes.size()) usable.push_back(row);
    });
  }
  // In a random order, each row can take its neighbour's cell.
  Random(0).shuffle(std::span(usable));
  usable.resize(std::min(usable.size(),
                         2 + kMostWork / groups.size() / (shape.weight_count() + shape.inputs())));
  const MemoryRows rows = encode(schema, table.select(usable));

  std::vector<double> signals(shape.signal_count());
  const auto mean_loss = [&](size_t first, size_t count) {
    double loss = 0;
    for (size_t row = 0; row < rows.rows(); ++row) {
      std::ranges::copy(rows.inputs_of(row), signals.begin());
      std::ranges::copy(rows.inputs_of((row + 1) % rows.rows()).subspan(first, count),
                        &signals[first]);
      propagate(shape, model.network.weights, signals);
      const auto outputs = std::span(signals).last(rows.targets());
      for (double& output : outputs) output *= model.inverse_temperature;
      loss += loss_of(schema).row_loss(outputs, rows.targets_of(row)) /
              static_cast<double>(rows.rows());
    }
    return loss;
  };
  const double whole = mean_loss(0, 0);
  std::vector<double> rises(groups.size());
  for (size_t g = 0; g < groups.size(); ++g)
    rises[g] = mean_loss(groups[g].first, groups[g].variables.size()) - whole;
  return rises;
}

std::string importance_bars(std::span<const std::string> names, std::span<const double> rises) {
  constexpr size_t kMostBars = 15;
  std::vector<size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t c) { return rises[c]; });
  std::string html = "<table class=\"bars\">";
  for (const size_t c : std::span(order).first(std::min(order.size(), kMostBars))) {
    html += fmt::format("<tr><th>{}<td><span style=\"width:{:.0f}px\"></span> {:.3g}\n",
                        escaped(names[c]), rises[c] > 0 ? 220 * rises[c] / rises[order[0]] : 0,
                        rises[c]);
  }
  return html + "</table>" +
         (order.size() > kMostBars
              ? fmt::format("<p>{} more not shown.</p>", order.size() - kMostBars)
              : "");
}

}  // namespace growmlp::report
