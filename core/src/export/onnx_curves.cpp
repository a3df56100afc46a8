#include "export/onnx_curves.hpp"

#include <algorithm>

namespace growmlp::exporting {

Tensor onnx_curves(OnnxGraph& graph, const Tensor& scaled,
                   const std::vector<const CurveStep*>& steps) {
  // All the knots lie in one vector and all the heights in another, so that the steps are searched
  // together. A curve's `shift` leads from the position of a knot to that of its height.
  std::vector<double> all_knots;
  std::vector<double> all_heights;
  OnnxGraph::Integers starts;
  OnnxGraph::Integers intervals;
  OnnxGraph::Integers owners;
  OnnxGraph::Integers shifts;
  for (const CurveStep* step : steps) {
    for (const auto& heights : step->heights) {
      owners.push_back(std::ssize(starts));
      shifts.push_back(std::ssize(all_heights) - std::ssize(all_knots));
      all_heights.insert(all_heights.end(), heights.begin(), heights.end());
    }
    starts.push_back(std::ssize(all_knots));
    intervals.push_back(std::ssize(step->knots) - 1);
    all_knots.insert(all_knots.end(), step->knots.begin(), step->knots.end());
  }
  const auto plus = [&](const Tensor& positions, const OnnxGraph::Integers& distances) {
    return graph.node("Add", {positions, graph.integers(distances)});
  };
  const auto binary = [&](std::string_view type, const Tensor& a, const Tensor& b) {
    return graph.node(type, {a, b});
  };

  // A binary search, in which a step that has finished moves by zero.
  const Tensor knots = graph.reals(all_knots);
  Tensor left = graph.integers(starts);
  while (std::ranges::max(intervals) > 1) {
    OnnxGraph::Integers halves;
    for (std::int64_t& count : intervals) count -= halves.emplace_back(count / 2);
    const Tensor middle = plus(left, halves);
    left = graph.node("Where",
                      {binary("Less", scaled, binary("Gather", knots, middle)), left, middle});
  }
  const Tensor low = binary("Gather", knots, left);
  const Tensor high = binary("Gather", knots, plus(left, {1}));
  const Tensor share = binary("Div", binary("Sub", scaled, low), binary("Sub", high, low));
  // Where, not Min: knots that float32 has merged give a share of 0 / 0.
  const Tensor along = graph.node(
      "Where",
      {binary("Less", scaled, high), binary("Max", share, graph.reals({0})), graph.reals({1})});

  const Tensor owner = graph.integers(owners);
  const auto for_each_curve = [&](const Tensor& by_step) {
    return graph.node("Gather", {by_step, owner}, {OnnxGraph::attribute("axis", -1)});
  };
  const Tensor heights = graph.reals(all_heights);
  const Tensor position = plus(for_each_curve(left), shifts);
  const Tensor start = binary("Gather", heights, position);
  const Tensor rise = binary("Sub", binary("Gather", heights, plus(position, {1})), start);
  return binary("Add", start, binary("Mul", for_each_curve(along), rise));
}

}  // namespace growmlp::exporting
