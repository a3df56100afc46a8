#include "export/onnx_lookups.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp::exporting {

OnnxGraph::Tensor onnx_curves(OnnxGraph& graph, const OnnxGraph::Tensor& scaled,
                              const std::vector<const CurveStep*>& steps) {
  using Tensor = OnnxGraph::Tensor;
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

OnnxSparseProduct::OnnxSparseProduct(SparseWeights weights) : weights_(std::move(weights)) {
  // More padding would make fewer nodes, and more constants.
  constexpr size_t kWeightsPerPad = 4;
  std::vector<size_t> units(weights_.starts.size() - 1);
  std::iota(units.begin(), units.end(), 0);
  std::ranges::stable_sort(units, std::greater{},
                           [&](size_t unit) { return weights_.fan_in(unit); });
  for (const size_t unit : units) {
    const size_t fan_in = std::max<size_t>(weights_.fan_in(unit), 1);
    if (groups_.empty() || groups_.back().fan_in > fan_in + fan_in / kWeightsPerPad)
      groups_.push_back({fan_in});
    groups_.back().units.push_back(unit);
  }
}

size_t OnnxSparseProduct::bytes(size_t real_bytes) const {
  size_t total = 0;
  for (const auto& [fan_in, units] : groups_)
    total += units.size() * (fan_in * (real_bytes + sizeof(std::int32_t)) + sizeof(std::int64_t));
  return total;
}

OnnxGraph::Tensor OnnxSparseProduct::write(OnnxGraph& graph,
                                           const OnnxGraph::Tensor& signals) const {
  // With a signal in each row, Gather copies whole rows and not single numbers.
  const OnnxGraph::Tensor by_signal = graph.node("Transpose", {signals});
  const OnnxGraph::Tensor middle_axis = graph.integers({1});
  std::vector<OnnxGraph::Tensor> sums;
  OnnxGraph::Integers order(weights_.starts.size() - 1);
  std::int64_t done = 0;
  for (const auto& [fan_in, units] : groups_) {
    std::vector<std::int32_t> reads;
    std::vector<double> values;
    for (const size_t unit : units) {
      order[unit] = done++;
      const size_t end = values.size() + fan_in;
      for (size_t entry = weights_.starts[unit]; entry < weights_.starts[unit + 1]; ++entry) {
        reads.push_back(static_cast<std::int32_t>(weights_.reads[entry]));
        values.push_back(weights_.values[entry]);
      }
      reads.resize(end, reads.empty() ? 0 : reads.back());
      values.resize(end);
    }
    // Units x 1 x fan-in, times units x fan-in x rows.
    const auto factors = graph.node("Unsqueeze", {graph.reals(values, units.size()), middle_axis});
    const auto gathered = graph.node("Gather", {by_signal, graph.indices(reads, units.size())});
    sums.push_back(graph.node("MatMul", {factors, gathered}));
  }
  const auto all = graph.node("Concat", sums, {OnnxGraph::attribute("axis", 0)});
  const auto ordered = graph.node("Gather", {all, graph.integers(order)});
  return graph.node("Transpose", {graph.node("Squeeze", {ordered, middle_axis})});
}

}  // namespace growmlp::exporting
