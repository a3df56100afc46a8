#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>

#include "export/onnx_curves.hpp"
#include "export/onnx_windows.hpp"
#include "export/spellings.hpp"
#include "export/writers.hpp"

namespace growmlp::exporting {
namespace {

using Integers = OnnxGraph::Integers;
using Type = OnnxGraph::Type;
using Columns = std::vector<const EncodeStep*>;

/// Indicators that are made together, each from one column of a tensor.
struct Indicators {
  Integers columns;
  Integers codes;
  std::vector<double> on;
  std::vector<double> off;
  Integers inputs;

  /// Adds indicator k of the step, whose cells are this column of the tensor.
  void add(const EncodeStep& step, size_t column, size_t k) {
    columns.push_back(column);
    codes.push_back(k == step.level_variables() ? step.levels().size() : k);
    on.push_back(step.on[k]);
    off.push_back(step.off[k]);
    inputs.push_back(step.first + step.numbers + k);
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
  OnnxWriter(const Program& program, OnnxForm form)
      : program_(program),
        plain_(form == OnnxForm::plain),
        graph_(program.float32 ? Type::float32 : Type::float64) {}

  OnnxFile write() {
    for (const Step& step : program_.steps) std::visit([this](const auto& s) { add(s); }, step);
    return {graph_.finish(), layer_bytes_};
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

  // Columns are only collected here. One node then serves them all, which is far quicker to run.
  void add(const EncodeStep& column) {
    (column.is_category() ? categories_ : numbers_).push_back(&column);
  }

  void add(const CurveStep& step) { curves_.push_back(&step); }

  /// The network's inputs, from all the collected steps.
  Tensor encoded() {
    if (plain_ && !categories_.empty())
      all_cells_ = declare("inputs", graph_.real(), program_.columns());
    if (!numbers_.empty()) add_numbers(numbers_);
    if (!categories_.empty()) add_categories(categories_);
    // A later block replaces an earlier one's input: a curve may take the place of its number.
    Integers order(program_.schema.inputs.size());
    for (size_t k = 0; k < places_.size(); ++k) order[places_[k]] = k;
    const bool in_order = order.size() == places_.size() && std::ranges::is_sorted(order);
    return in_order ? joined(blocks_) : columns(joined(blocks_), order);
  }

  Tensor declare(const std::string& name, Type type, const Columns& steps) {
    nlohmann::json names;
    for (const EncodeStep* step : steps) names.push_back(step->name());
    graph_.describe(name, names.dump());
    return graph_.input(name, type, {steps.size()});
  }
  Tensor cells_of(const Columns& steps) {
    if (program_.schema.windowing) return window_features(graph_, program_.schema);
    if (all_cells_.empty()) return declare("inputs", graph_.real(), steps);
    Integers positions(steps.size());
    std::ranges::transform(steps, positions.begin(), &EncodeStep::position);
    return columns(all_cells_, positions);
  }
  void add_block(const Tensor& block, const Integers& inputs) {
    blocks_.push_back(block);
    places_.insert(places_.end(), inputs.begin(), inputs.end());
  }

  /// ONNX Runtime has no Asinh in float64. This form never squares a large number.
  Tensor asinh(const Tensor& x) {
    if (program_.float32) return graph_.node("Asinh", {x});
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

  void add_numbers(const Columns& steps) {
    std::vector<ScalingConstants> scalings;
    for (const EncodeStep* step : steps)
      scalings.emplace_back(step->variables[0], program_.float32);
    const auto each = [&](auto ScalingConstants::*field) {
      std::vector<double> values(steps.size());
      for (size_t c = 0; c < values.size(); ++c) values[c] = scalings[c].*field;
      return values;
    };
    Tensor cells = cells_of(steps);
    // Each list has a mark for every column, or one for all. NaN equals nothing.
    std::vector<std::vector<double>> mark_lists;
    nlohmann::json origins;
    for (size_t c = 0; c < steps.size(); ++c) {
      const std::vector<double> own = program_.marks_of(*steps[c]);
      if (mark_lists.size() < own.size())
        mark_lists.resize(own.size(), std::vector<double>(steps.size(), NAN));
      for (size_t k = 0; k < own.size(); ++k) mark_lists[k][c] = own[k];
      if (const DateField* field = program_.elapsed_field(*steps[c]))
        origins[field->name] = field->origin;
    }
    if (!origins.empty()) graph_.describe("origins", origins.dump());
    for (const double mark : program_.missing_numbers()) mark_lists.push_back({mark});
    for (const std::vector<double>& list : mark_lists)
      cells = graph_.node("Where", {with("Equal", cells, list), graph_.reals({NAN}), cells});
    Tensor x = with("Sub", cells, each(&ScalingConstants::origin));
    if (program_.float32) x = with("Sub", x, each(&ScalingConstants::residue));
    x = with("Mul", x, each(&ScalingConstants::scale));
    if (const std::vector<double> flags = each(&ScalingConstants::asinh);
        std::ranges::max(flags) > 0) {
      const Tensor transformed = with("Mul", with("Sub", asinh(x), each(&ScalingConstants::offset)),
                                      each(&ScalingConstants::gain));
      x = graph_.node("Where", {with("Equal", graph_.reals(flags), {1}), transformed, x});
    }
    Integers inputs;
    Indicators marks;
    for (const EncodeStep* step : steps) {
      if (step->marks_missing()) marks.add(*step, inputs.size(), 0);
      inputs.push_back(step->first);
    }
    // Only NaN differs from itself.
    const Tensor present = graph_.node("Equal", {cells, cells});
    const Tensor scaled = graph_.node("Where", {present, x, graph_.reals({0})});
    add_block(scaled, inputs);
    if (!curves_.empty()) add_curves(scaled, inputs);
    if (marks.inputs.empty()) return;
    add_block(graph_.node("Where", {columns(present, marks.columns), graph_.reals(marks.off),
                                    graph_.reals(marks.on)}),
              marks.inputs);
  }

  /// `signals` names the signal that each column of `scaled` is, in rising order.
  void add_curves(const Tensor& scaled, const Integers& signals) {
    Integers sources;
    Integers inputs;
    for (const CurveStep* step : curves_) {
      const auto source = static_cast<std::int64_t>(step->source);
      sources.push_back(std::ranges::lower_bound(signals, source) - signals.begin());
      for (size_t c = 0; c < step->heights.size(); ++c) inputs.push_back(step->first + c);
    }
    add_block(onnx_curves(graph_, columns(scaled, sources), curves_), inputs);
  }

  /// A new level's code of -1 takes the last row, which is zeros.
  void add_look_ups(const EncodeStep& step, const Tensor& codes) {
    std::vector<double> table;
    for (size_t level = 0; level <= step.levels().size(); ++level) {
      for (size_t k = 0; k < step.look_ups; ++k) table.push_back(step.looked_up(k, level));
    }
    Integers inputs(step.look_ups);
    std::iota(inputs.begin(), inputs.end(), step.first);
    const Tensor rows =
        graph_.node("Gather", {graph_.reals(table, step.levels().size() + 1), codes});
    add_block(graph_.node("Squeeze", {rows, graph_.integers({1})}), inputs);
  }

  /// The code that a missing cell has. -1 is that of a new level.
  static std::int64_t missing_code(const EncodeStep& step) {
    const size_t levels = step.levels().size();
    return step.marks_missing() || step.missing_level < levels
               ? static_cast<std::int64_t>(std::min(step.missing_level, levels))
               : -1;
  }

  Tensor codes_of_texts(const EncodeStep& step, const Tensor& texts) {
    std::vector<std::string> keys(step.levels().begin(), step.levels().end());
    Integers codes(keys.size());
    std::iota(codes.begin(), codes.end(), 0);
    for (const auto& [text, level] : other_spellings(step, program_.schema.missing_marks)) {
      if (!level && missing_code(step) < 0) continue;
      keys.push_back(text);
      codes.push_back(level ? static_cast<std::int64_t>(*level) : missing_code(step));
    }
    return graph_.codes(texts, keys, codes);
  }

  /// NaN is missing, and any number that is no code is a new level.
  Tensor codes_of_numbers(const EncodeStep& step) {
    const Tensor cells = cells_of({&step});
    const Tensor is_code =
        graph_.node("And", {with("Greater", cells, {-1}),
                            with("Less", cells, {static_cast<double>(step.levels().size())})});
    const Tensor other =
        graph_.node("Where", {graph_.node("Equal", {cells, cells}), graph_.reals({-1}),
                              graph_.reals({static_cast<double>(missing_code(step))})});
    return graph_.cast(graph_.node("Where", {is_code, cells, other}), Type::int64);
  }

  void add_categories(const Columns& steps) {
    const Tensor texts = plain_ ? Tensor() : declare("categories", Type::text, steps);
    nlohmann::json levels;
    std::vector<Tensor> coded;
    Indicators all;
    for (const EncodeStep* step : steps) {
      for (size_t k = 0; k < step->on.size(); ++k) all.add(*step, coded.size(), k);
      coded.push_back(plain_ ? codes_of_numbers(*step)
                             : codes_of_texts(*step, columns(texts, {std::ssize(coded)})));
      if (step->look_ups > 0) add_look_ups(*step, coded.back());
      if (plain_) levels[step->name()] = std::vector(step->levels().begin(), step->levels().end());
    }
    if (plain_) graph_.describe("levels", levels.dump());
    if (all.inputs.empty()) return;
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
      case Activation::sine: return graph_.node("Sin", {z});
      case Activation::gelu: {
        const Tensor factor =
            with("Add", with("Mul", graph_.node("Mul", {z, z}), {detail::kGeluCubic}),
                 {detail::kGeluLinear});
        const Tensor gate = graph_.node("Tanh", {graph_.node("Mul", {z, factor})});
        return graph_.node("Mul", {with("Mul", z, {0.5}), with("Add", gate, {1})});
      }
      case Activation::linear: break;
    }
    return z;
  }

  /// A matrix of `rows` rows, of which only the entries at `kept` can differ from zero. If it saves
  /// bytes, the file holds those alone, and a runtime spreads them out once, as it loads the model.
  /// ONNX has no sparse product, and one built from Gather is slower than the dense one in ONNX
  /// Runtime even when a tenth of the weights are kept.
  Tensor matrix(const std::vector<double>& weights, size_t rows,
                const std::vector<std::int32_t>& kept) {
    constexpr size_t kBytesOfNodes = 200;
    const size_t dense_bytes = weights.size() * program_.real_bytes();
    const size_t sparse_bytes = kept.size() * (program_.real_bytes() + sizeof(std::int32_t));
    if (plain_ || sparse_bytes + kBytesOfNodes >= dense_bytes) {
      layer_bytes_ += dense_bytes;
      return graph_.reals(weights, rows);
    }
    layer_bytes_ += sparse_bytes;
    std::vector<double> values(kept.size());
    std::ranges::transform(kept, values.begin(), [&](size_t at) { return weights[at]; });
    Tensor flat =
        graph_.node("Expand", {graph_.reals({0}), graph_.integers({std::ssize(weights)})});
    if (!kept.empty())
      flat = graph_.node("ScatterElements", {flat, graph_.indices(kept), graph_.reals(values)});
    return graph_.node("Reshape", {flat, graph_.integers({static_cast<std::int64_t>(rows), -1})});
  }

  /// Of `count` units from `first` on, which read the tensors `reads` side by side.
  Tensor states(const LayerStep& layer, size_t first, size_t count,
                const std::vector<Tensor>& reads) {
    const bool radial = layer.activation == Activation::radial;
    std::vector<double> biases;
    std::vector<double> weights;
    std::vector<std::int32_t> kept;
    for (size_t unit = first; unit < first + count; ++unit) {
      const std::span<const double> row = layer.unit(unit);
      biases.push_back(!radial ? row[0] : reads.empty() ? 0 : -std::exp(row[0]));
      for (size_t k = 1; k < row.size(); ++k) {
        if (layer.network->shape.has_weight(layer.row(unit) + k))
          kept.push_back(static_cast<std::int32_t>(weights.size()));
        weights.push_back(row[k]);
      }
    }
    layer_bytes_ += count * program_.real_bytes();
    // Units that read nothing still need as many rows as the inputs have.
    if (reads.empty()) weights.resize(count * program_.schema.inputs.size());
    const auto weight_matrix = [&] {
      return reads.empty() ? graph_.reals(weights, count) : matrix(weights, count, kept);
    };
    const Tensor x = reads.empty() ? signals_[0] : joined(reads);
    if (!radial || reads.empty()) {
      return activated(layer.activation,
                       graph_.node("Gemm", {x, weight_matrix(), graph_.reals(biases)},
                                   {OnnxGraph::attribute("transB", 1)}));
    }
    const Tensor gaps =
        graph_.node("Sub", {graph_.node("Unsqueeze", {x, graph_.integers({1})}), weight_matrix()});
    const Tensor squares = graph_.node(
        "ReduceSumSquare", {gaps},
        {OnnxGraph::attribute("axes", Integers{2}), OnnxGraph::attribute("keepdims", 0)});
    return activated(layer.activation, with("Mul", squares, biases));
  }

  void add(const LayerStep& layer) {
    if (signals_.empty()) signals_.push_back(encoded());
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

  void add(const DecodeStep& step) {
    std::vector<double> spreads;
    std::vector<double> offsets;
    std::vector<double> lows;
    std::vector<double> highs;
    for (const Variable& target : step.targets) {
      const auto [low, high] = step.bounds(lows.size(), program_.float32);
      lows.push_back(low);
      highs.push_back(high);
      spreads.push_back(target.spread);
      offsets.push_back(target.offset);
    }
    graph_.describe("predictions", nlohmann::json(program_.schema.target_columns()).dump());
    Tensor values = with("Add", with("Mul", signals_.back(), spreads), offsets);
    if (step.logarithmic) values = graph_.node("Exp", {values});
    if (step.exposure != nullptr) {
      const Tensor scaled = columns(signals_[0], {static_cast<std::int64_t>(step.exposure_signal)});
      const std::vector average{step.exposure->spread};
      values = graph_.node(
          "Mul", {values, with("Max", with("Add", with("Mul", scaled, average), average), {0})});
    }
    if (std::isfinite(std::ranges::max(lows))) values = with("Max", values, lows);
    if (std::isfinite(std::ranges::min(highs))) values = with("Min", values, highs);
    graph_.output("predictions", values, graph_.real(), offsets.size());
  }

  /// The place of the first greatest of each row's values. A plain graph has no ArgMax.
  Tensor place_of_greatest(const Tensor& values, size_t count) {
    if (!plain_)
      return graph_.node("ArgMax", {values}, {across(), OnnxGraph::attribute("keepdims", 0)});
    const Message along_rows = OnnxGraph::attribute("axes", Integers{1});
    std::vector<double> places(count);
    std::iota(places.begin(), places.end(), 0);
    const Tensor is_less =
        graph_.node("Less", {values, graph_.node("ReduceMax", {values}, {along_rows})});
    const Tensor others_last = graph_.node(
        "Where", {is_less, graph_.reals({static_cast<double>(count)}), graph_.reals(places)});
    return graph_.cast(
        graph_.node("ReduceMin", {others_last}, {along_rows, OnnxGraph::attribute("keepdims", 0)}),
        Type::int64);
  }

  void add(const SoftmaxStep& step) {
    const std::vector<std::string> classes(step.classes.begin(), step.classes.end());
    const double factor = step.inverse_temperature;
    // One output becomes two by a layer, since not every runtime spreads a column out.
    const Tensor logits =
        classes.size() == 2
            ? graph_.node("Gemm",
                          {signals_.back(), graph_.reals({0, factor}, 2), graph_.reals({0, 0})},
                          {OnnxGraph::attribute("transB", 1)})
            : with("Mul", signals_.back(), {factor});
    const Tensor best = place_of_greatest(
        step.cut == 0 ? logits : with("Add", logits, {step.cut, 0}), classes.size());
    const Integers numbers = as_integers(classes);
    const bool has_texts = numbers.empty() && !plain_;
    graph_.output(
        "label",
        plain_ ? best
               : graph_.node("Gather",
                             {has_texts ? graph_.texts(classes) : graph_.integers(numbers), best}),
        has_texts ? Type::text : Type::int64, 0);
    for (const char* key : {"probabilities", "classes"})
      graph_.describe(key, nlohmann::json(classes).dump());
    graph_.output("probabilities", graph_.node("Softmax", {logits}, {across()}), graph_.real(),
                  classes.size());
  }

  const Program& program_;
  bool plain_;
  OnnxGraph graph_;
  /// In a plain graph with categories: the one input, which holds their codes among the numbers.
  Tensor all_cells_;
  Columns numbers_;
  Columns categories_;
  std::vector<const CurveStep*> curves_;
  size_t layer_bytes_ = 0;
  /// The network's inputs as they are made, and the place of each among them.
  std::vector<Tensor> blocks_;
  Integers places_;
  /// The inputs, then each layer. One of no units has no name.
  std::vector<Tensor> signals_;
};

}  // namespace

OnnxFile to_onnx(const Program& program, OnnxForm form) {
  return OnnxWriter(program, form).write();
}

}  // namespace growmlp::exporting
