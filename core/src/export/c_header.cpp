// The C header in floating point. CText explains $ and @.
#include <algorithm>
#include <limits>

#include "export/c_text.hpp"
#include "export/code_sizes.hpp"
#include "export/probes.hpp"
#include "export/window_header.hpp"
#include "export/writers.hpp"

namespace growmlp::exporting {
namespace {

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
    case Activation::sine: return "sin@(z)";
    case Activation::gelu:
      return "z / (1 + exp@(z * (($_real)-1.5957691216057308 - ($_real)0.071354816272600249 * z * "
             "z)))";
    case Activation::linear: break;
  }
  return "z";
}

constexpr std::string_view kAsinhFunction = R"(
/* Not every C library has asinh. */
static inline $_real $_asinh($_real x) {
  const $_real size = x < 0 ? -x : x;
  const $_real y = size > 1000000000 ? log@(size) + ($_real)0.693147180559945309
                                     : log@(size + sqrt@(size * size + 1));
  return x < 0 ? -y : y;
}
)";

constexpr std::string_view kCurvesFunction = R"(
/* Piecewise-linear curves of x, flat beyond their ends. The table has the knots, then each curve's heights. */
static inline void $_curves($_real x, const $_real *table, int knots, int curves, $_real *out) {
  const $_real *k = table;
  for (int n = knots - 1; n > 1; n -= n / 2) k += x >= $_REAL_AT(k + n / 2) ? n / 2 : 0;
  const $_real left = $_REAL_AT(k), right = $_REAL_AT(k + 1);
  const $_real along = x >= right ? 1 : x <= left ? 0 : (x - left) / (right - left);
  for (int c = 0; c < curves; ++c) {
    k += knots;
    out[c] = $_REAL_AT(k) + along * ($_REAL_AT(k + 1) - $_REAL_AT(k));
  }
}
)";

constexpr std::string_view kSoftmax = R"(  int best = 0;
  for (int c = 1; c < $_OUTPUTS; ++c) best = outputs[c] > outputs[best] ? c : best;
  const $_real top = outputs[best];
  $_real total = 0;
  for (int c = 0; c < $_OUTPUTS; ++c) total += outputs[c] = exp@(outputs[c] - top);
  for (int c = 0; c < $_OUTPUTS; ++c) outputs[c] /= total;
)";

constexpr std::string_view kFloatSelfTest = R"(    $_real inputs[$_INPUTS], outputs[$_OUTPUTS];
    for (int row = 0; row < {}; ++row) {{
      for (int i = 0; i < $_INPUTS; ++i) inputs[i] = $_REAL_AT(rows + row * $_INPUTS + i);
      $_predict(inputs, outputs);
      for (int c = 0; c < $_OUTPUTS; ++c) {{
        const $_real error = outputs[c] - $_REAL_AT(answers + row * $_OUTPUTS + c);
        const $_real allowed = $_REAL_AT(tolerances + c);
        if (!(error <= allowed && -error <= allowed)) return 1 + row;
      }}
    }}
    return 0;
}})";

/// The narrowest C type that holds every index up to `largest`, and its size.
std::pair<std::string_view, size_t> c_index_type(size_t largest) {
  if (largest <= UINT8_MAX) return {"uint8_t", 1};
  if (largest <= UINT16_MAX) return {"uint16_t", 2};
  return {"uint32_t", 4};
}

/// A layer is written in whichever form takes fewer bytes: a sparse one has an index for each
/// number.
struct LayerForm {
  bool sparse = false;
  size_t bytes = 0;

  LayerForm(const LayerStep& layer, size_t real_bytes) : bytes(layer.dense_count() * real_bytes) {
    if (layer.units == 0 || layer.activation == Activation::radial) return;
    const size_t index_bytes = c_index_type(layer.fan_in(layer.units - 1)).second;
    const size_t own = (layer.units + layer.sparse().values.size()) * (real_bytes + index_bytes);
    sparse = own < bytes;
    bytes = std::min(bytes, own);
  }
};

/// The columns as two lists, which one loop reads. That takes far less code than a line for each.
struct ColumnLists {
  static constexpr unsigned kCategory = 1;
  static constexpr unsigned kMarksMissing = 2;
  static constexpr unsigned kScaled = 4;
  static constexpr unsigned kAsinh = 8;
  static constexpr unsigned kLookUp = 16;

  /// For each column: its flags, then a category's levels and indicators, or a number's inputs and
  /// sets of curves, and each set's knots, curves and first input. A column that is looked up has
  /// its levels, its inputs and the level of a missing value.
  std::vector<size_t> counts;
  std::vector<double> numbers;
  unsigned used = 0;
  bool has_curves = false;

  explicit ColumnLists(const Program& program) {
    if (!program.reads_columns()) return;
    for (const EncodeStep* column : program.columns()) {
      if (column->look_ups > 0) {
        add_table(*column);
        continue;
      }
      const unsigned flags =
          (column->is_category() ? kCategory : 0) | (column->marks_missing() ? kMarksMissing : 0) |
          (column->numbers > 0 ? kScaled : 0) | (column->variables[0].asinh ? kAsinh : 0);
      used |= flags;
      counts.push_back(flags);
      if (column->is_category())
        counts.insert(counts.end(), {column->levels().size(), column->level_variables()});
      if (column->numbers > 0) add_number(*column, program.float32);
      for (size_t k = 0; k < column->on.size(); ++k)
        numbers.insert(numbers.end(), {column->off[k], column->on[k]});
    }
  }

  std::pair<std::string_view, size_t> count_type() const {
    return c_index_type(counts.empty() ? 0 : std::ranges::max(counts));
  }

 private:
  void add_table(const EncodeStep& column) {
    const size_t levels = column.levels().size();
    used |= kLookUp;
    counts.insert(counts.end(),
                  {kLookUp, levels, column.look_ups, std::min(column.missing_level, levels)});
    for (size_t level = 0; level < levels; ++level) {
      for (size_t k = 0; k < column.look_ups; ++k) numbers.push_back(column.looked_up(k, level));
    }
  }

  void add_number(const EncodeStep& column, bool float32) {
    const ScalingConstants by(column.variables[0], float32);
    numbers.insert(numbers.end(), {by.origin, by.residue, by.scale});
    if (by.asinh) numbers.insert(numbers.end(), {by.offset, by.gain});
    counts.insert(counts.end(), {column.numbers, column.curves.size()});
    for (const CurveSet& set : column.curves) {
      has_curves = true;
      counts.insert(counts.end(), {set.knots.size(), set.heights.size(), set.first - column.first});
      numbers.insert(numbers.end(), set.knots.begin(), set.knots.end());
      for (const auto& heights : set.heights)
        numbers.insert(numbers.end(), heights.begin(), heights.end());
    }
  }
};

class HeaderWriter {
 public:
  explicit HeaderWriter(const Program& program)
      : program_(program),
        lists_(program),
        text_(program, "-ffast-math would break its handling of missing values and of offsets.") {}

  std::string write(const std::string& prefix) {
    if ((lists_.used & ColumnLists::kAsinh) != 0) text_.add(kAsinhFunction);
    if (lists_.has_curves) text_.add(kCurvesFunction);
    text_.line("\n/* A missing input is NAN. {} */",
               program_.classifies()
                   ? "Writes each class's probability, and returns the predicted one."
                   : "Writes each target's prediction.");
    text_.line("static inline {} $_predict(const $_real *inputs, $_real *outputs) {{",
               program_.classifies() ? "int" : "void");
    text_.line("  $_real s[{}];", program_.signals);
    add_columns();
    for (const LayerStep& layer : layer_steps(program_.model.network)) add(layer);
    std::visit([this](const auto& step) { add(step); }, output_step(program_.model));
    text_.line("}}");
    add_self_test();
    return text_.finished(prefix);
  }

 private:
  void add_columns() {
    if (!program_.reads_columns()) return text_.line("  (void)inputs;");
    const std::string_view type = lists_.count_type().first;
    const std::string next = fmt::format("(int)$_AT({}, c++)", type);
    text_.line("  {{");
    text_.add_integers(type, "counts", lists_.counts);
    text_.add_reals("numbers", lists_.numbers);
    text_.line("    const {} *c = counts;\n    const $_real *n = numbers;\n    $_real *x = s;",
               type);
    text_.line("    for (int i = 0; i < $_INPUTS; ++i) {{\n      const $_real cell = {};",
               text_.input());
    text_.line("      const int flags = {}, missing = isnan(cell) ? 1 : 0;", next);
    text_.line("      int known = 1;");
    if ((lists_.used & ColumnLists::kCategory) != 0) {
      text_.line("      if (flags & {}) {{ /* A category */", ColumnLists::kCategory);
      text_.line("        const int levels = {};\n        const int indicators = {};", next, next);
      text_.line("        const int code = cell >= 0 && cell < ($_real)levels ? (int)cell : -1;");
      text_.line("        known = missing ? flags & {} : code >= 0;", ColumnLists::kMarksMissing);
      text_.line("        for (int k = 0; k < indicators; ++k, n += 2)");
      text_.line("          *x++ = known ? $_REAL_AT(n + (k == code)) : 0;\n      }}");
    }
    if ((lists_.used & ColumnLists::kLookUp) != 0) add_look_ups(next);
    if ((lists_.used & ColumnLists::kScaled) != 0) add_numbers(next);
    text_.line("      if (flags & {}) {{ /* The mark of a missing value */",
               ColumnLists::kMarksMissing);
    text_.line("        *x++ = known ? $_REAL_AT(n + missing) : 0;\n        n += 2;\n      }}");
    text_.line("    }}\n  }}");
  }

  void add_look_ups(const std::string& next) {
    text_.line("      if (flags & {}) {{ /* A table of levels */", ColumnLists::kLookUp);
    text_.line("        const int levels = {0};\n        const int width = {0};", next);
    text_.line("        int code = {};", next);
    text_.line(
        "        if (!missing) code = cell >= 0 && cell < ($_real)levels ? (int)cell : levels;");
    text_.line("        for (int k = 0; k < width; ++k)");
    text_.line("          *x++ = code < levels ? $_REAL_AT(n + code * width + k) : 0;");
    text_.line("        n += levels * width;\n      }}");
  }

  void add_numbers(const std::string& next) {
    text_.line("      if (flags & {}) {{ /* A number */", ColumnLists::kScaled);
    text_.line(
        "        $_real scaled = (cell - $_REAL_AT(n) - $_REAL_AT(n + 1)) * $_REAL_AT(n + 2);");
    text_.line("        n += 3;");
    if ((lists_.used & ColumnLists::kAsinh) != 0) {
      text_.line("        if (flags & {}) {{", ColumnLists::kAsinh);
      text_.line("          scaled = ($_asinh(scaled) - $_REAL_AT(n)) * $_REAL_AT(n + 1);");
      text_.line("          n += 2;\n        }}");
    }
    text_.line("        *x = scaled = missing ? 0 : scaled;\n        const int width = {};", next);
    if (lists_.has_curves) {
      text_.line("        for (int sets = {}; sets > 0; --sets) {{", next);
      text_.line("          const int knots = {};\n          const int curves = {};", next, next);
      text_.line("          $_curves(scaled, n, knots, curves, x + {});", next);
      text_.line("          n += knots * (1 + curves);\n        }}");
    } else {
      text_.line("        ++c;");
    }
    text_.line("        x += width;\n      }}");
  }

  void add(const LayerStep& layer) {
    if (layer.units == 0) return;
    text_.line("  {{");
    if (LayerForm(layer, program_.real_bytes()).sparse) {
      add_sparse(layer);
    } else {
      add_dense(layer);
    }
    text_.line("      s[u] = {};\n    }}\n  }}", c_activation(layer.activation));
  }

  /// Two lists run side by side: for each unit its bias beside its count of weights, then each
  /// weight beside the signal that it reads.
  void add_sparse(const LayerStep& layer) {
    const SparseWeights weights = layer.sparse();
    const std::string_view type = c_index_type(layer.fan_in(layer.units - 1)).first;
    std::vector<double> numbers;
    std::vector<size_t> indices;
    for (size_t unit = 0; unit < layer.units; ++unit) {
      numbers.push_back(layer.unit(unit)[0]);
      indices.push_back(weights.fan_in(unit));
      for (size_t entry = weights.starts[unit]; entry < weights.starts[unit + 1]; ++entry) {
        numbers.push_back(weights.values[entry]);
        indices.push_back(weights.reads[entry]);
      }
    }
    text_.add_reals("weights", numbers);
    text_.add_integers(type, "reads", indices);
    text_.line("    const $_real *w = weights, *x = s + {};", layer.first_read);
    text_.line("    const {} *r = reads;", type);
    text_.line("    for (int u = {}; u < {}; ++u) {{", layer.first_signal,
               layer.first_signal + layer.units);
    text_.line("      $_real z = $_REAL_AT(w++);");
    text_.line("      for (int n = (int)$_AT({0}, r++); n > 0; --n)", type);
    text_.line("        z += x[$_AT({0}, r++)] * $_REAL_AT(w++);", type);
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
    text_.add_reals("weights", weights);
    text_.line("    const $_real *w = weights;");
    const std::string units = fmt::format("for (int u = {}; u < {}; ++u)", layer.first_signal,
                                          layer.first_signal + layer.units);
    const std::string reads = fmt::format("for (int k = {}; k < {}; ++k)", layer.first_read,
                                          layer.cascade ? "u" : std::to_string(layer.first_signal));
    if (radial) {
      text_.line("    {} {{\n      const $_real sharpness = $_REAL_AT(w++);", units);
      text_.line("      $_real z = 0;\n      {} {{", reads);
      text_.line("        const $_real gap = s[k] - $_REAL_AT(w++);\n        z += gap * gap;");
      text_.line("      }}\n      z *= sharpness;");
    } else if (by_unit) {
      text_.line("    {} {{\n      $_real z = $_REAL_AT(w++);", units);
      text_.line("      {} z += s[k] * $_REAL_AT(w++);", reads);
    } else {
      text_.line("    {} s[u] = $_REAL_AT(w++);", units);
      text_.line("    {} {{\n      const $_real x = s[k];", reads);
      text_.line("      {} s[u] += x * $_REAL_AT(w++);\n    }}", units);
      text_.line("    {} {{\n      const $_real z = s[u];", units);
    }
  }

  void add(const DecodeStep& step) {
    std::vector<double> scalings;
    const double largest =
        program_.float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    for (size_t c = 0; c < step.targets.size(); ++c) {
      const auto [low, high] = step.bounds(c, program_.float32);
      scalings.insert(scalings.end(), {step.targets[c].spread, step.targets[c].offset});
      if (step.is_bounded())
        scalings.insert(scalings.end(), {std::max(low, -largest), std::min(high, largest)});
    }
    text_.add_reals("targets", scalings);
    if (step.exposure != nullptr) {
      text_.line("  const $_real exposure = s[{0}] * {1} + {1};", step.exposure_signal,
                 text_.number(step.exposure->spread));
    }
    text_.line(
        "  for (int c = 0; c < $_OUTPUTS; ++c) {{\n    const $_real *scaling = targets + {} * c;",
        scalings.size() / step.targets.size());
    text_.line("    $_real y = s[{} + c] * $_REAL_AT(scaling) + $_REAL_AT(scaling + 1);",
               step.first_signal);
    if (step.logarithmic) text_.line("    y = exp@(y);");
    if (step.exposure != nullptr) text_.line("    y *= exposure < 0 ? 0 : exposure;");
    if (step.is_bounded()) {
      text_.line("    if (y < $_REAL_AT(scaling + 2)) y = $_REAL_AT(scaling + 2);");
      text_.line("    if (y > $_REAL_AT(scaling + 3)) y = $_REAL_AT(scaling + 3);");
    }
    text_.line("    outputs[c] = y;\n  }}");
  }

  void add(const SoftmaxStep& step) {
    const size_t implied = step.classes.size() - step.logits;
    if (implied > 0) text_.line("  outputs[0] = 0;");
    text_.line("  for (int c = 0; c < {}; ++c) outputs[{} + c] = s[{} + c] * {};", step.logits,
               implied, step.first_signal, text_.number(step.inverse_temperature));
    if (step.cut != 0) text_.line("  const int chosen = outputs[1] > {};", text_.number(step.cut));
    text_.add(kSoftmax);
    text_.line("  return {};", step.cut != 0 ? "chosen" : "best");
  }

  /// C libraries round differently, so an answer may be off by a thousandth of its spread, and by
  /// several times what float32 loses here.
  void add_self_test() {
    constexpr double kShareOfSpread = 1e-3;
    constexpr double kRoundings = 8;
    const Program exact(program_.model, NumberType::float64);
    const std::vector<Row> rows = self_test_rows(program_);
    std::vector<double> cells;
    std::vector<double> answers;
    std::vector<double> tolerances(program_.output_names().size());
    for (const Row& row : rows) {
      const std::vector<double> own = simulate(program_, row);
      const std::vector<double> truth = simulate(exact, row);
      cells.insert(cells.end(), row.begin(), row.end());
      answers.insert(answers.end(), own.begin(), own.end());
      for (size_t c = 0; c < own.size(); ++c) {
        const double spread =
            program_.classifies()
                ? 1
                : program_.target(c).spread * (program_.predicts_logarithm() ? own[c] : 1);
        tolerances[c] = std::max(
            tolerances[c], kShareOfSpread * spread + kRoundings * std::abs(own[c] - truth[c]));
      }
    }
    text_.line(
        "\n/* Returns 0 if the stored rows give the stored answers, or else the row that fails. "
        "*/");
    text_.line("static inline int $_self_test(void) {{");
    text_.add_reals("rows", cells);
    text_.add_reals("answers", answers);
    text_.add_reals("tolerances", tolerances);
    text_.line(kFloatSelfTest, rows.size());
  }

  const Program& program_;
  ColumnLists lists_;
  CText text_;
};

}  // namespace

std::string to_c_header(const Program& program, const std::string& prefix) {
  return HeaderWriter(program).write(prefix);
}

Footprint float_footprint(const Program& program) {
  const ColumnLists lists(program);
  const size_t real = program.real_bytes();
  size_t constants = lists.counts.size() * lists.count_type().second + lists.numbers.size() * real +
                     (program.classifies()
                          ? 0
                          : (program.is_bounded() ? 4 : 2) * program.schema.targets.size() * real);
  CodeParts code{.categories = (lists.used & ColumnLists::kCategory) != 0,
                 .look_ups = (lists.used & ColumnLists::kLookUp) != 0,
                 .numbers = (lists.used & ColumnLists::kScaled) != 0,
                 .asinh = (lists.used & ColumnLists::kAsinh) != 0,
                 .curves = lists.has_curves,
                 .softmax = program.classifies(),
                 .logarithmic = program.predicts_logarithm(),
                 .bounded = program.is_bounded(),
                 .exposure = program.schema.exposure.has_value(),
                 .threshold = program.cut() != 0,
                 .mark_tests = program.missing_numbers().size()};
  // A column's own mark tests the column as well as the number.
  for (const EncodeStep* column : program.columns())
    code.mark_tests += 2 * program.marks_of(*column).size();
  if (code.mark_tests > 0)
    code.mark_tests += std::ranges::count_if(program.columns(), &EncodeStep::is_category);
  for (const LayerStep& layer : layer_steps(program.model.network)) {
    constants += LayerForm(layer, real).bytes;
    if (layer.units > 0) code.layers.push_back(layer.activation);
  }
  const Footprint own = code_footprint(code, program.type);
  return with_windows({own.flash + constants, own.stack + program.signals * real, constants},
                      program);
}

}  // namespace growmlp::exporting
