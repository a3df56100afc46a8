#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>

#include "export/onnx_graph.hpp"
#include "export/recipe.hpp"

namespace growmlp::exporting {
namespace {

using Tensor = OnnxGraph::Tensor;
using Integers = OnnxGraph::Integers;
using Type = OnnxGraph::Type;

/// Indicators that are made together, each from one column of a tensor.
struct Indicators {
  Integers columns;
  Integers codes;
  std::vector<double> on;
  std::vector<double> off;
  Integers inputs;

  void add(const Source& source, size_t column, size_t k) {
    columns.push_back(column);
    codes.push_back(k == source.level_inputs() ? source.levels.size() : k);
    on.push_back(source.on[k]);
    off.push_back(source.off[k]);
    inputs.push_back(source.first_input + k + (source.levels.empty() ? 1 : 0));
  }
};

/// Empty unless every label is a whole number, plainly written.
Integers as_integers(std::span<const std::string> labels) {
  Integers numbers;
  for (const std::string& label : labels) {
    std::from_chars(label.data(), label.data() + label.size(), numbers.emplace_back());
    if (std::to_string(numbers.back()) != label) return {};
  }
  return numbers;
}

class OnnxWriter {
 public:
  explicit OnnxWriter(const Recipe& recipe)
      : recipe_(recipe), graph_(recipe.narrow() ? Type::float32 : Type::float64) {}

  std::string write() {
    std::vector<Source> numbers;
    std::vector<Source> categories;
    for (const Source& source : recipe_.sources)
      (source.levels.empty() ? numbers : categories).push_back(source);
    if (!numbers.empty()) add_numbers(numbers);
    if (!categories.empty()) add_categories(categories);
    Integers order(places_.size());
    for (size_t k = 0; k < order.size(); ++k) order[places_[k]] = k;
    signals_ = {std::ranges::is_sorted(order) ? joined(blocks_) : columns(joined(blocks_), order)};
    for (const PlacedLayer& layer : recipe_.network.shape.layers()) add_layer(layer);
    recipe_.classifies() ? add_classes() : add_predictions();
    return graph_.finish();
  }

 private:
  static Message across() { return OnnxGraph::attribute("axis", 1); }
  Tensor joined(const std::vector<Tensor>& parts) {
    return parts.size() == 1 ? parts[0] : graph_.node("Concat", parts, {across()});
  }
  Tensor columns(const Tensor& from, const Integers& chosen) {
    return graph_.node("Gather", {from, graph_.integers(chosen)}, {across()});
  }
  Tensor with(std::string_view operation, const Tensor& x, const std::vector<double>& values) {
    return graph_.node(operation, {x, graph_.reals(values)});
  }

  Tensor declare(const std::string& name, Type type, const std::vector<Source>& sources) {
    nlohmann::json names;
    for (const Source& source : sources) names.push_back(source.name);
    graph_.describe(name, names.dump());
    return graph_.input(name, type, sources.size());
  }
  void add_block(const Tensor& block, const Integers& inputs) {
    blocks_.push_back(block);
    places_.insert(places_.end(), inputs.begin(), inputs.end());
  }

  /// ONNX Runtime has no Asinh in float64. This form never squares a large number.
  Tensor asinh(const Tensor& x) {
    if (recipe_.narrow()) return graph_.node("Asinh", {x});
    const Tensor size = graph_.node("Abs", {x});
    const Tensor most = with("Max", size, {1});
    const Tensor a = graph_.node("Div", {size, most});
    const Tensor b = graph_.node("Div", {graph_.reals({1}), most});
    const Tensor root = graph_.node(
        "Sqrt", {graph_.node("Add", {graph_.node("Mul", {a, a}), graph_.node("Mul", {b, b})})});
    return graph_.node("Mul",
                       {graph_.node("Sign", {x}),
                        graph_.node("Add", {graph_.node("Log", {most}),
                                            graph_.node("Log", {graph_.node("Add", {a, root})})})});
  }

  void add_numbers(const std::vector<Source>& sources) {
    const auto each = [&](auto Scaling::*field) {
      std::vector<double> values(sources.size());
      for (size_t c = 0; c < values.size(); ++c) values[c] = sources[c].scaling.*field;
      return values;
    };
    const Tensor cells = declare("inputs", graph_.real(), sources);
    Tensor x = with("Sub", cells, each(&Scaling::origin));
    if (recipe_.narrow()) x = with("Sub", x, each(&Scaling::residue));
    x = with("Mul", x, each(&Scaling::scale));
    if (const std::vector<double> tamed = each(&Scaling::tamed); std::ranges::max(tamed) > 0) {
      const Tensor pulled =
          with("Mul", with("Sub", asinh(x), each(&Scaling::offset)), each(&Scaling::gain));
      x = graph_.node("Where", {with("Equal", graph_.reals(tamed), {1}), pulled, x});
    }
    Integers inputs;
    Indicators marks;
    for (const Source& source : sources) {
      if (source.marks_missing) marks.add(source, inputs.size(), 0);
      inputs.push_back(source.first_input);
    }
    // Only NaN differs from itself.
    const Tensor present = graph_.node("Equal", {cells, cells});
    add_block(graph_.node("Where", {present, x, graph_.reals({0})}), inputs);
    if (marks.inputs.empty()) return;
    add_block(graph_.node("Where", {columns(present, marks.columns), graph_.reals(marks.off),
                                    graph_.reals(marks.on)}),
              marks.inputs);
  }

  void add_categories(const std::vector<Source>& sources) {
    const Tensor cells = declare("categories", Type::text, sources);
    std::vector<Tensor> coded;
    Indicators all;
    for (const Source& source : sources) {
      std::vector<std::string> keys = source.levels;
      if (source.marks_missing) keys.emplace_back();
      Integers codes(keys.size());
      std::iota(codes.begin(), codes.end(), 0);
      for (size_t k = 0; k < source.on.size(); ++k) all.add(source, coded.size(), k);
      coded.push_back(
          graph_.codes(columns(cells, {static_cast<std::int64_t>(coded.size())}), keys, codes));
    }
    const Tensor codes = columns(joined(coded), all.columns);
    const Tensor known =
        graph_.node("Where", {graph_.node("Equal", {codes, graph_.integers(all.codes)}),
                              graph_.reals(all.on), graph_.reals(all.off)});
    add_block(graph_.node("Where", {graph_.node("Equal", {codes, graph_.integers({-1})}),
                                    graph_.reals({0}), known}),
              all.inputs);
  }

  Tensor activated(Activation activation, const Tensor& z) {
    switch (activation) {
      case Activation::tanh: return graph_.node("Tanh", {z});
      case Activation::radial: return graph_.node("Exp", {z});
      case Activation::relu: return with("Max", z, {0});
      case Activation::smooth_relu: {
        const Tensor root =
            with("Mul", with("Add", activated(Activation::hard_tanh, z), {1}), {0.5});
        return graph_.node("Max", {graph_.node("Mul", {root, root}), z});
      }
      case Activation::hard_tanh: return with("Min", with("Max", z, {-1}), {1});
      case Activation::sign: return graph_.node("Sign", {z});
      case Activation::linear: break;
    }
    return z;
  }

  Tensor states(const PlacedLayer& layer, size_t first, size_t count,
                const std::vector<Tensor>& reads) {
    const bool radial = layer.activation == Activation::radial;
    std::vector<double> biases;
    std::vector<double> weights;
    for (size_t unit = first; unit < first + count; ++unit) {
      const double* row = &recipe_.network.weights[layer.row(unit)];
      biases.push_back(!radial ? row[0] : reads.empty() ? 0 : -std::exp(row[0]));
      weights.insert(weights.end(), row + 1, row + 1 + layer.fan_in(unit));
    }
    // Units that read nothing still need as many rows as the inputs have.
    if (reads.empty()) weights.resize(count * recipe_.schema.inputs.size());
    const Tensor x = reads.empty() ? signals_[0] : joined(reads);
    if (!radial || reads.empty()) {
      return activated(layer.activation,
                       graph_.node("Gemm", {x, graph_.reals(weights, count), graph_.reals(biases)},
                                   {OnnxGraph::attribute("transB", 1)}));
    }
    const Tensor gaps = graph_.node(
        "Sub", {graph_.node("Unsqueeze", {x, graph_.integers({1})}), graph_.reals(weights, count)});
    const Tensor squares = graph_.node(
        "ReduceSumSquare", {gaps},
        {OnnxGraph::attribute("axes", Integers{2}), OnnxGraph::attribute("keepdims", 0)});
    return activated(layer.activation, with("Mul", squares, biases));
  }

  void add_layer(const PlacedLayer& layer) {
    std::vector<Tensor> reads(layer.shortcuts ? signals_.begin() : signals_.end() - 1,
                              signals_.end());
    std::erase(reads, Tensor());
    std::vector<Tensor> parts;
    const size_t step = layer.cascade ? 1 : layer.units;
    for (size_t unit = 0; unit < layer.units; unit += step) {
      parts.push_back(states(layer, unit, step, reads));
      reads.push_back(parts.back());
    }
    signals_.push_back(parts.empty() ? Tensor() : joined(parts));
  }

  void add_predictions() {
    std::vector<double> spreads;
    std::vector<double> offsets;
    for (const Variable& target : recipe_.schema.targets) {
      spreads.push_back(target.spread);
      offsets.push_back(target.offset);
    }
    graph_.describe("predictions", nlohmann::json(recipe_.schema.target_columns()).dump());
    graph_.output("predictions", with("Add", with("Mul", signals_.back(), spreads), offsets),
                  graph_.real(), offsets.size());
  }

  void add_classes() {
    const std::vector<std::string>& classes = recipe_.schema.classes;
    const double sharpness = recipe_.sharpness;
    const Tensor logits =
        with("Mul", signals_.back(),
             classes.size() == 2 ? std::vector{0.0, sharpness} : std::vector{sharpness});
    const Tensor best =
        graph_.node("ArgMax", {logits}, {across(), OnnxGraph::attribute("keepdims", 0)});
    const Integers numbers = as_integers(classes);
    graph_.output(
        "label",
        graph_.node("Gather",
                    {numbers.empty() ? graph_.texts(classes) : graph_.integers(numbers), best}),
        numbers.empty() ? Type::text : Type::int64, 0);
    graph_.describe("probabilities", nlohmann::json(classes).dump());
    graph_.output("probabilities", graph_.node("Softmax", {logits}, {across()}), graph_.real(),
                  classes.size());
  }

  const Recipe& recipe_;
  OnnxGraph graph_;
  /// The network's inputs as they are made, and the place of each among them.
  std::vector<Tensor> blocks_;
  Integers places_;
  /// The inputs, then each layer. One of no units has no name.
  std::vector<Tensor> signals_;
};

}  // namespace

std::string to_onnx(const Recipe& recipe) { return OnnxWriter(recipe).write(); }

}  // namespace growmlp::exporting
