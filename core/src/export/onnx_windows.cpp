// The features are whole numbers, which float64 holds exactly. windows/features.cpp defines them.
#include "export/onnx_windows.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numbers>

#include "windows/features.hpp"

namespace growmlp::exporting {
namespace {

class FeatureGraph {
  using Kind = WindowFeature::Kind;

 public:
  FeatureGraph(OnnxGraph& graph, const Windowing& windowing) : graph_(graph) {
    nlohmann::json names;
    for (const Channel& channel : windowing.channels) names.push_back(channel.name);
    graph.describe("windows", names.dump());
    const Tensor windows =
        graph_.cast(graph.input("windows", graph.real(), {names.size(), windowing.length}),
                    OnnxGraph::Type::float64);
    for (const Channel& channel : windowing.channels) {
      const size_t c = channels_.size();
      Tensor x = graph.node("Flatten", {slice(windows, c, c + 1)});
      x = graph.node("Round", {with("Mul", x, std::ldexp(1, channel.input_shift))});
      x = with("Sub", x, channel.centre);
      const Tensor size = floor_of(graph.node("Abs", {x}), std::ldexp(1, -channel.gain));
      channels_.push_back(
          graph.node("Mul", {graph.node("Sign", {x}), with("Min", size, kMostSample)}));
    }
  }

  Tensor operator()(const WindowFeature& feature) {
    const size_t count = feature.count;
    const Tensor x = slice(channels_[feature.channel], feature.first, feature.first + count);
    const auto mean_of = [&](const Tensor& y) {
      return floor_of(sum(y), static_cast<double>(count));
    };
    const auto sides_of = [&](const Tensor& y) { return above(y, mean_of(y)); };
    switch (feature.kind) {
      case Kind::mean: return mean_of(x);
      case Kind::least: return graph_.node("ReduceMin", {x}, {axes(1)});
      case Kind::greatest: return graph_.node("ReduceMax", {x}, {axes(1)});
      case Kind::deviation: return octaves(gaps(x, mean_of(x)), count);
      case Kind::crossings: {
        const Tensor sides = sides_of(x);
        return sum(gaps(slice(sides, 1, count), slice(sides, 0, count - 1)));
      }
      case Kind::agreement: {
        const Tensor y =
            slice(channels_[feature.other_channel], feature.first, feature.first + count);
        return graph_.node("Sub", {graph_.doubles({static_cast<double>(count)}),
                                   sum(gaps(sides_of(x), sides_of(y)))});
      }
      case Kind::band: return octaves(magnitudes(x, feature), count);
      case Kind::filter_size: return octaves(graph_.node("Abs", {filtered(x, feature)}), count);
      case Kind::filter_share: break;
    }
    return sum(above(filtered(x, feature), graph_.doubles({0})));
  }

 private:
  static Message axes(std::int64_t axis) {
    return OnnxGraph::attribute("axes", OnnxGraph::Integers{axis});
  }
  Tensor whole(size_t value) { return graph_.integers({static_cast<std::int64_t>(value)}); }
  Tensor with(std::string_view operation, const Tensor& x, double value) {
    return graph_.node(operation, {x, graph_.doubles({value})});
  }
  Tensor slice(const Tensor& x, size_t first, size_t end, size_t step = 1) {
    return graph_.node("Slice", {x, whole(first), whole(end), whole(1), whole(step)});
  }
  Tensor sum(const Tensor& x, size_t axis = 1) {
    return graph_.node("ReduceSum", {x, whole(axis)});
  }
  Tensor floor_of(const Tensor& x, double divisor) {
    return graph_.node("Floor", {with("Div", x, divisor)});
  }
  Tensor gaps(const Tensor& a, const Tensor& b) {
    return graph_.node("Abs", {graph_.node("Sub", {a, b})});
  }
  Tensor above(const Tensor& a, const Tensor& b) {
    return graph_.cast(graph_.node("Greater", {a, b}), OnnxGraph::Type::float64);
  }

  Tensor octaves(const Tensor& sizes, size_t count) {
    const Tensor total = with("Add", sum(sizes), static_cast<double>(count));
    const Tensor octave =
        floor_of(graph_.node("Log", {with("Add", total, 0.5)}), std::numbers::ln2);
    const Tensor unit = graph_.node("Pow", {graph_.doubles({2}), with("Sub", octave, 8)});
    return graph_.node("Add", {with("Mul", with("Sub", octave, 1), 256),
                               graph_.node("Floor", {graph_.node("Div", {total, unit})})});
  }

  Tensor filtered(const Tensor& x, const WindowFeature& filter) {
    Tensor total;
    for (size_t j = 0; j < filter.taps.size(); ++j) {
      const Tensor term =
          with("Mul", slice(x, j * filter.stride, j * filter.stride + places_of(filter)),
               filter.taps[j]);
      total = j == 0 ? term : graph_.node("Add", {total, term});
    }
    return total;
  }

  /// Rows x frames.
  Tensor magnitudes(const Tensor& x, const WindowFeature& band) {
    const size_t frames = places_of(band);
    const size_t end = (frames + 1) * band.frame / 2 * band.stride;
    const Tensor rises = graph_.node(
        "Sub", {slice(x, band.stride, end + 1, band.stride), slice(x, 0, end, band.stride)});
    const Tensor halves = graph_.node(
        "Reshape", {rises, graph_.integers({0, static_cast<std::int64_t>(frames + 1),
                                            static_cast<std::int64_t>(band.frame / 2)})});
    const Tensor framed =
        graph_.node("Concat", {slice(halves, 0, frames), slice(halves, 1, frames + 1)},
                    {OnnxGraph::attribute("axis", 2)});
    std::vector<double> taps(2 * band.frame);
    for (size_t i = 0; i < taps.size(); ++i) taps[i] = band_tap(band, i / 2, i % 2 == 1);
    const Tensor parts =
        graph_.node("Abs", {graph_.node("MatMul", {framed, graph_.doubles(taps, band.frame)})});
    const Tensor sizes =
        graph_.node("Add", {sum(parts, 2), graph_.node("ReduceMax", {parts}, {axes(2)})});
    return floor_of(graph_.node("Flatten", {sizes}), 128);
  }

  OnnxGraph& graph_;
  /// Each is rows x samples, as they are stored.
  std::vector<Tensor> channels_;
};

}  // namespace

Tensor window_features(OnnxGraph& graph, const Schema& schema) {
  const Windowing& windowing = schema.windowing.value();
  FeatureGraph features(graph, windowing);
  std::vector<Tensor> columns;
  for (const std::string& name : schema.input_columns())
    columns.push_back(features(*std::ranges::find(windowing.features, name, &WindowFeature::name)));
  return graph.cast(graph.node("Concat", columns, {OnnxGraph::attribute("axis", 1)}), graph.real());
}

}  // namespace growmlp::exporting
