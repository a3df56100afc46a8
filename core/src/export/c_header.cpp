// In the text below, $ stands for the prefix, and @ after a function's name for its float32 suffix.
#include <fmt/format.h>

#include <algorithm>

#include "export/writers.hpp"

namespace growmlp::exporting {
namespace {

/// A C string literal, the only form in which a user's text enters the header. The escapes leave no
/// trigraph, no comment, and neither $ nor @.
std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool plain = letter >= ' ' && letter <= '~' &&
                       std::string_view("\"\\?*$@").find(letter) == std::string_view::npos;
    literal += plain ? std::string(1, letter)
                     : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

/// A C expression for the activation of the variable z.
std::string_view c_activation(Activation activation) {
  switch (activation) {
    // C libraries have a far quicker exp than tanh.
    case Activation::tanh: return "1 - 2 / (exp@(2 * z) + 1)";
    case Activation::radial: return "exp@(z)";
    case Activation::relu: return "z < 0 ? 0 : z";
    case Activation::smooth_relu: return "z > 1 ? z : z < -1 ? 0 : (z + 1) * (z + 1) / 4";
    case Activation::hard_tanh: return "z > 1 ? 1 : z < -1 ? -1 : z";
    case Activation::sign: return "z > 0 ? 1 : z < 0 ? -1 : z";
    case Activation::linear: break;
  }
  return "z";
}

constexpr std::string_view kLevelFunction = R"(
/* The value to pass for a cell of a text column: its level's code, -1 if new, or NAN if empty. */
static inline $_real $_level(int column, const char *text) {
  if (!*text) return NAN;
  for (int code = 0; $_level_name(column, code); ++code) {
    const char *a = $_level_name(column, code), *b = text;
    while (*a && *a == *b) ++a, ++b;
    if (*a == *b) return ($_real)code;
  }
  return -1;
}
)";

constexpr std::string_view kCurvesFunction = R"(
/* Piecewise-linear curves of x, flat beyond their ends. The table has the knots, then each curve's heights. */
static inline void $_curves($_real x, const $_real *table, int knots, int curves, $_real *out) {
  const $_real *k = table;
  for (int n = knots - 1; n > 1; n -= n / 2) k += x >= k[n / 2] ? n / 2 : 0;
  const $_real along = x >= k[1] ? 1 : x <= k[0] ? 0 : (x - k[0]) / (k[1] - k[0]);
  for (int c = 0; c < curves; ++c) {
    k += knots;
    out[c] = k[0] + along * (k[1] - k[0]);
  }
}
)";

/// The narrowest C type that holds every index up to `largest`, and its usual size.
std::pair<std::string_view, size_t> c_index_type(size_t largest) {
  if (largest <= UINT8_MAX) return {"unsigned char", 1};
  if (largest <= UINT16_MAX) return {"unsigned short", 2};
  return {"unsigned long", 4};
}

constexpr std::string_view kSoftmax = R"(  int best = 0;
  for (int c = 1; c < $_OUTPUTS; ++c) best = outputs[c] > outputs[best] ? c : best;
  const $_real top = outputs[best];
  $_real total = 0;
  for (int c = 0; c < $_OUTPUTS; ++c) total += outputs[c] = exp@(outputs[c] - top);
  for (int c = 0; c < $_OUTPUTS; ++c) outputs[c] /= total;
  return best;
)";

class HeaderWriter {
 public:
  explicit HeaderWriter(const Program& program)
      : program_(program),
        columns_(program.columns()),
        classifies_(program.schema.task == Task::classify),
        outputs_(classifies_ ? program.schema.classes : program.schema.target_columns()) {}

  std::string write() {
    line("/* A neural network from growmlp. It is C99, and needs only math.h and no heap.");
    line("   -ffast-math would break its handling of missing values and of offsets. */");
    line("#ifndef $_INCLUDED\n#define $_INCLUDED\n\n#include <math.h>\n");
    line("typedef {} $_real;", program_.float32 ? "float" : "double");
    line("enum {{ $_INPUTS = {}, $_OUTPUTS = {} }};", columns_.size(), outputs_.size());
    add_names();
    if (program_.schema.curve_parameters() > 0) text_ += kCurvesFunction;
    line("\n/* A missing input is NAN. {} */",
         classifies_ ? "Writes each class's probability, and returns the likeliest."
                     : "Writes each target's prediction.");
    line("static inline {} $_predict(const $_real *inputs, $_real *outputs) {{",
         classifies_ ? "int" : "void");
    line("  $_real s[{}];", program_.signals);
    for (const Step& step : program_.steps) std::visit([this](const auto& s) { add(s); }, step);
    line("}}\n\n#endif");
    return text_;
  }
  size_t layer_bytes() const { return layer_bytes_; }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> form, Values&&... values) {
    text_ += fmt::format(form, std::forward<Values>(values)...) + '\n';
  }

  std::string number(double value) const {
    std::string text =
        program_.float32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return text + (program_.float32 ? "f" : "");
  }

  void add_list(std::string_view declaration, const std::vector<std::string>& items) {
    constexpr size_t kPerLine = 5;
    text_ += fmt::format("    static const {}[] = {{", declaration);
    for (size_t i = 0; i < items.size(); ++i)
      text_ += (i % kPerLine == 0 ? "\n      " : " ") + items[i] + ',';
    line("}};");
  }
  void add_numbers(std::string_view name, const std::vector<double>& values) {
    std::vector<std::string> items(values.size());
    std::ranges::transform(values, items.begin(), [&](double value) { return number(value); });
    add_list(fmt::format("$_real {}", name), items);
  }
  void add_lookup(std::vector<std::string> names) {
    for (std::string& name : names) name = c_string(name);
    add_list("char *const names", names);
    line("    return index >= 0 && index < {} ? names[index] : 0;", names.size());
  }

  void add_names() {
    line(
        "\n/* Names in UTF-8, or null past the last. */\nstatic inline const char "
        "*$_input_name(int index) {{");
    add_lookup(program_.schema.input_columns());
    line("}}\nstatic inline const char *$_output_name(int index) {{");
    add_lookup(outputs_);
    line("}}");
    if (std::ranges::none_of(columns_, &EncodeStep::is_category)) return;
    line("static inline const char *$_level_name(int column, int index) {{");
    for (const EncodeStep* column : columns_) {
      if (!column->is_category()) continue;
      line("  if (column == {}) {{", column->position);
      add_lookup(column->level_names);
      line("  }}");
    }
    line("  return 0;\n}}");
    text_ += kLevelFunction;
  }

  void add(const EncodeStep& column) {
    const std::string cell = fmt::format("inputs[{}]", column.position);
    if (column.is_category()) return add_category(column, cell);
    if (column.numbers > 0) {
      const ScalingConstants by(column.variables[0], program_.float32);
      const std::string residue = by.residue == 0 ? "" : " - " + number(by.residue);
      std::string value =
          fmt::format("({} - {}{}) * {}", cell, number(by.origin), residue, number(by.scale));
      if (by.asinh)
        value = fmt::format("(asinh@({}) - {}) * {}", value, number(by.offset), number(by.gain));
      line("  s[{}] = isnan({}) ? 0 : {};", column.first, cell, value);
    }
    if (column.marks_missing()) {
      line("  s[{}] = isnan({}) ? {} : {};", column.first + column.numbers, cell,
           number(column.on[0]), number(column.off[0]));
    }
  }

  void add_category(const EncodeStep& column, const std::string& cell) {
    line("  {{");
    add_numbers("on", column.on);
    add_numbers("off", column.off);
    line("    const int known = {0} >= 0 && {0} < {1}, code = known ? (int){0} : -1;", cell,
         column.level_names.size());
    line("    const int missing = {};",
         column.marks_missing() ? fmt::format("isnan({})", cell) : "0");
    line("    for (int k = 0; k < {}; ++k)", column.on.size());
    line(
        "      s[{} + k] = !known && !missing ? 0 : (k < {} ? k == code : missing) ? on[k] : "
        "off[k];\n  }}",
        column.first, column.level_variables());
  }

  void add(const CurveStep& step) {
    std::vector<double> table(step.knots.begin(), step.knots.end());
    for (const auto& heights : step.heights)
      table.insert(table.end(), heights.begin(), heights.end());
    line("  {{");
    add_numbers("table", table);
    line("    $_curves(s[{}], table, {}, {}, s + {});\n  }}", step.source, step.knots.size(),
         step.heights.size(), step.first);
  }

  /// In whichever form takes fewer bytes: a sparse layer needs an index beside each number.
  void add(const LayerStep& layer) {
    if (layer.units == 0) return;
    const size_t dense_bytes = layer.dense_count() * program_.real_bytes();
    if (layer.activation != Activation::radial) {
      const SparseWeights weights = layer.sparse();
      const auto [index_type, index_bytes] = c_index_type(layer.fan_in(layer.units - 1));
      const size_t bytes =
          (layer.units + weights.values.size()) * (program_.real_bytes() + index_bytes);
      if (bytes < dense_bytes) {
        layer_bytes_ += bytes;
        return add_sparse(layer, weights, index_type);
      }
    }
    layer_bytes_ += dense_bytes;
    add_dense(layer);
  }

  /// Two lists run side by side: for each unit its bias beside its count of weights, then each
  /// weight beside the signal that it reads.
  void add_sparse(const LayerStep& layer, const SparseWeights& weights,
                  std::string_view index_type) {
    std::vector<double> numbers;
    std::vector<std::string> indices;
    for (size_t unit = 0; unit < layer.units; ++unit) {
      numbers.push_back(layer.unit(unit)[0]);
      indices.push_back(std::to_string(weights.fan_in(unit)));
      for (size_t entry = weights.starts[unit]; entry < weights.starts[unit + 1]; ++entry) {
        numbers.push_back(weights.values[entry]);
        indices.push_back(std::to_string(weights.reads[entry]));
      }
    }
    line("  {{");
    add_numbers("weights", numbers);
    add_list(fmt::format("{} reads", index_type), indices);
    line("    const $_real *w = weights, *x = s + {};", layer.first_read);
    line("    const {} *r = reads;", index_type);
    line("    for (int u = {}; u < {}; ++u) {{", layer.first_signal,
         layer.first_signal + layer.units);
    line("      $_real z = *w++;");
    line("      for (int n = (int)*r++; n > 0; --n) z += x[*r++] * *w++;");
    line("      s[u] = {};\n    }}\n  }}", c_activation(layer.activation));
  }

  void add_dense(const LayerStep& layer) {
    const bool radial = layer.activation == Activation::radial;
    const bool by_unit = radial || layer.cascade;
    std::vector<double> weights;
    for (size_t unit = 0; by_unit && unit < layer.units; ++unit) {
      const auto row = layer.unit(unit);
      weights.push_back(radial ? -std::exp(row[0]) : row[0]);
      weights.insert(weights.end(), row.begin() + 1, row.end());
    }
    // Otherwise all the units advance together, which a compiler can vectorise.
    for (size_t k = 0; !by_unit && k < layer.width; ++k) {
      for (size_t unit = 0; unit < layer.units; ++unit) weights.push_back(layer.unit(unit)[k]);
    }
    line("  {{");
    add_numbers("weights", weights);
    line("    const $_real *w = weights;");
    const std::string units = fmt::format("for (int u = {}; u < {}; ++u)", layer.first_signal,
                                          layer.first_signal + layer.units);
    const std::string reads = fmt::format("for (int k = {}; k < {}; ++k)", layer.first_read,
                                          layer.cascade ? "u" : std::to_string(layer.first_signal));
    if (radial) {
      line("    {} {{\n      const $_real sharpness = *w++;\n      $_real z = 0;", units);
      line(
          "      {} {{\n        z += (s[k] - *w) * (s[k] - *w);\n        ++w;\n      }}\n      z "
          "*= sharpness;",
          reads);
    } else if (by_unit) {
      line("    {} {{\n      $_real z = *w++;\n      {} z += s[k] * *w++;", units, reads);
    } else {
      line("    {} s[u] = *w++;", units);
      line("    {} {{\n      const $_real x = s[k];\n      {} s[u] += x * *w++;\n    }}", reads,
           units);
      line("    {} {{\n      const $_real z = s[u];", units);
    }
    line("      s[u] = {};\n    }}\n  }}", c_activation(layer.activation));
  }

  void add(const DecodeStep& step) {
    for (size_t c = 0; c < step.targets.size(); ++c) {
      line("  outputs[{}] = s[{}] * {} + {};", c, step.first_signal + c,
           number(step.targets[c].spread), number(step.targets[c].offset));
    }
  }

  void add(const SoftmaxStep& step) {
    const size_t implied = step.classes.size() - step.logits;
    if (implied > 0) line("  outputs[0] = 0;");
    line("  for (int c = 0; c < {}; ++c) outputs[{} + c] = s[{} + c] * {};", step.logits, implied,
         step.first_signal, number(step.inverse_temperature));
    text_ += kSoftmax;
  }

  const Program& program_;
  std::vector<const EncodeStep*> columns_;
  bool classifies_;
  /// The names of the classes or the targets.
  std::vector<std::string> outputs_;
  std::string text_;
  size_t layer_bytes_ = 0;
};

}  // namespace

ExportFile to_c_header(const Program& program, const std::string& prefix) {
  HeaderWriter writer(program);
  std::string header;
  for (const char letter : writer.write()) {
    header += letter == '$'     ? prefix
              : letter != '@'   ? std::string(1, letter)
              : program.float32 ? "f"
                                : "";
  }
  return {std::move(header), writer.layer_bytes()};
}

}  // namespace growmlp::exporting
