// The C header in integers. CText explains $. An int may have 16 bits, and a negative number is
// shifted right but never left.
#include "export/integer/header.hpp"

#include <algorithm>

#include "export/c_text.hpp"
#include "export/integer/tables.hpp"
#include "export/probes.hpp"
#include "export/window_header.hpp"

namespace growmlp::exporting {
namespace {

constexpr std::string_view kReaders = R"(
#define $_MISSING INT32_MIN
#define $_WORD(place) $_AT(uint16_t, place)
#define $_LONG(place) ((int32_t)($_WORD(place) | (uint32_t)$_WORD((place) + 1) << 16))
#define $_NUMBER(place) ((int32_t)$_AT($_number, place))
)";

constexpr std::string_view kFraction = R"(
/* part / whole in 14 binary places, by shifts and subtractions. */
$_ALONE int32_t $_fraction(uint32_t part, uint32_t whole) {
  unsigned bits = 0, bit = 16384;
  do {
    if (part >= whole) part -= whole, bits += bit;
    part += part;
  } while ((bit >>= 1) != 0);
  return (int32_t)bits;
}
)";

constexpr std::string_view kAsinh = R"(    const int32_t centre = $_LONG(w);
    const uint32_t word = $_WORD(w + 2); /* mantissa of 1 / width : 11, shift + 8 : 5 */
    uint32_t size = x < centre ? (uint32_t)centre - (uint32_t)x : (uint32_t)x - (uint32_t)centre;
    uint32_t place = 0;
    unsigned shift = word & 31;
    for (; shift < 8; ++shift) size >> 14 ? (place += 16384) : (size <<= 1);
    size >>= shift - 8;
    for (; size >> 15; size >>= 1) place += 16384;
    size += size * (word >> 5) >> 11;
    if (size >> 15) size >>= 1, place += 16384;
    place += size;
    if (place > {0}) place = {0};
    const uint32_t left = $_WORD(table + (place >> 11)), right = $_WORD(table + (place >> 11) + 1);
    size = (left << 4) + ((right - left) * (place & 2047) >> 7);
    return x < centre ? -(int32_t)size : (int32_t)size;
}})";

constexpr std::string_view kCurves = R"(
/* The first knot's heights come first, and then each other's distance and heights. */
$_ALONE void $_curves(const $_number *n, unsigned set, uint32_t position, int16_t *s) {{
  const unsigned count = set >> 3; /* curves : 13, damping : 3 */
  uint32_t gap;
  for (n += count;; n += count + 1, position -= gap) {{
    {0}
    if (position <= gap) break;
  }}
  const int32_t along = $_fraction(position, gap);
  for (unsigned c = 0; c < count; ++c) {{
    const int32_t left = $_NUMBER(n - count + c);
    s[c] = (int16_t)(({1} + (($_NUMBER(n + 1 + c) - left) * along >> {2})) >> $_DAMPING(set));
  }}
}})";

constexpr std::string_view kDenseSum = R"(
$_ALONE int32_t $_dense_sum(const $_number *n, const int16_t *x, unsigned count) {
  int32_t sum = 0;
  unsigned place = count * sizeof *n;
  do {
    place -= sizeof *n;
    sum += $_NUMBER((const $_number *)(const void *)((const char *)n + place)) *
           *(const int16_t *)(const void *)((const char *)x + place * (2 / sizeof *n));
  } while (place);
  return sum;
}
)";

constexpr std::string_view kSparseSum = R"(
/* A pair: distance from the last signal : {0}, 0 : 1, weight : {1}, weight : {1}, distance : {0}, more follow : 1 */
$_ALONE int32_t $_sparse_sum(const uint32_t **pairs, const int16_t *x) {{
  const uint32_t *p = *pairs;
  const uint32_t **volatile rest = pairs; /* On the stack, which leaves the loop one more register. */
  uint32_t pair;
  int32_t sum = 0;
  unsigned place = 0;
  do {{
    pair = $_AT(uint32_t, p++);
    place += (unsigned)(pair >> {2});
    sum += ((int32_t)(pair << {3}) >> {4}) * *(const int16_t *)(const void *)((const char *)x + place);
    place += (unsigned)pair & {5};
    sum += ((int32_t)(pair << 16) >> {4}) * *(const int16_t *)(const void *)((const char *)x + place);
  }} while ((pair <<= 31) != 0);
  *rest = p;
  return sum;
}})";

constexpr std::string_view kTanh = R"(    const int32_t reach = ((int32_t){} << places) - 1;
    int32_t size = z < 0 ? -z : z;
    size = (size < reach ? size : reach) << (14 - places);
    const int32_t left = $_WORD(table + (size >> 10)), right = $_WORD(table + (size >> 10) + 1);
    size = left + ((right - left) * (size & 1023) >> 10);
    return z < 0 ? -size : size;
}})";

constexpr std::string_view kLookUp = R"(    if (kind == 1) { /* A table of levels */
      const unsigned width = $_WORD(w) >> 3; /* numbers of a level : 13, damping : 3 */
      const uint32_t levels = (uint32_t)$_LONG(w + 1), level = (uint32_t)(missing ? $_LONG(w + 3) : x);
      for (unsigned k = 0; k < width; ++k)
        *s++ = (int16_t)(level < levels ? $_NUMBER(n + level * width + k) * $_STEP >> $_DAMPING($_WORD(w)) : 0);
      n += levels * width;
      w += 5;
      continue;
    }
)";

constexpr std::string_view kCategory =
    R"(    if (kind & 1) { /* indicators : 13, one more level : 1, marks missing : 1, category : 1 */
      const uint32_t levels = kind >> 3, count = levels + (kind >> 1 & 1);
      const uint32_t holding = missing ? levels : (uint32_t)x;
      const int32_t step = (missing ? kind & 2 : holding < levels + (kind >> 2 & 1)) ? 0 : $_HOLDS / INT8_MAX;
      for (unsigned k = (unsigned)count; k-- > 0;) s[k] = (int16_t)($_NUMBER(n + k) * step);
      if (holding < (missing ? count : levels)) s[holding] = $_HOLDS;
      s += count;
      n += count;
      continue;
    }
)";

constexpr std::string_view kPosition = R"(    const int32_t low = $_LONG(w);
    const uint32_t top = $_WORD(w + 2), mean = $_WORD(w + 3);
    uint32_t position = x < low ? 0 : ((uint32_t)x - (uint32_t)low) >> (kind >> 11);
    w += 4;
    if (position > top) position = top;
    if (missing) position = mean;
    if (kind & 4) *s++ = (int16_t)(((int32_t)position - (int32_t)mean) >> $_DAMPING(kind >> 8));
)";

constexpr std::string_view kSets =
    R"(    for (unsigned sets = kind >> 4 & 15; sets > 0; --sets, w += 2) {
      $_curves(n, $_WORD(w), position, s);
      s += $_WORD(w) >> 3;
      n += $_WORD(w + 1);
    }
)";

constexpr std::string_view kLayerOpening = R"(  unsigned activation;
  do {
    unsigned units = $_WORD(w);
    const int16_t *const x = signals + $_WORD(w + 1);
    const unsigned reads = $_WORD(w + 2);
    const unsigned shift = $_WORD(w + 3), bias_shift = $_WORD(w + 4), places = $_WORD(w + 5);
    activation = $_WORD(w + 6); /* 0 for the outputs */
    w += 7;
    do {
      int32_t z = 0;
)";

constexpr std::string_view kIntegerSoftmax = R"(  int best = 0;
  uint32_t total = 0;
  for (int c = 1; c < $_OUTPUTS; ++c) best = outputs[c] > outputs[best] ? c : best;
  const uint32_t top = (uint32_t)outputs[best];
  for (int c = 0; c < $_OUTPUTS; ++c) {{ /* 2 to the power of each logit, less the greatest */
    const uint32_t behind = top - (uint32_t)outputs[c], part = behind << {0} & 4095;
    const uint32_t power = 16384 - (part * ({2} - (part * ({3} - (part * {4} >> 12)) >> 12)) >> 12);
    outputs[c] = behind >> {1} > 14 ? 0 : (int32_t)(power >> (behind >> {1}));
    total += (uint32_t)outputs[c];
  }}
  for (int c = 0; c < $_OUTPUTS; ++c) outputs[c] = $_fraction((uint32_t)outputs[c], total);)";

constexpr std::string_view kHalvings =
    R"(    y = y < 0 ? 0 : y > 122880 ? 122880 : y; /* halvings of 2^30, in 12 binary places */
    const int32_t part = y & 4095;
    y = (16384 - (part * ({} - (part * ({} - (part * {} >> 12)) >> 12)) >> 12)) << 16 >> (y >> 12);)";

constexpr std::string_view kTimesExposure = R"(    const int32_t exposure = inputs[$_INPUTS - 1];
    uint32_t size = (uint32_t)(y < 0 ? -y : y), amount = exposure == $_MISSING ? {} : exposure < 0 ? 0 : (uint32_t)exposure;
    int shift = -{};
    for (; size >> 15; size >>= 1) ++shift;
    for (; amount >> 16; amount >>= 1) ++shift;
    for (size *= amount; shift > 0; --shift) size = size >> 30 ? INT32_MAX : 2 * size;
    size >>= -shift;
    y = y < 0 ? -(int32_t)size : (int32_t)size;)";

constexpr std::string_view kOutsideFixed = R"(  for (int i = 0; i < $_INPUTS; ++i) {
    const int32_t x = inputs[i];
    if (x != $_MISSING && (x < $_AT(int32_t, ends + 2 * i) || x > $_AT(int32_t, ends + 2 * i + 1))) return 1;
  }
  return 0;
}
)";

constexpr std::string_view kToFixed = R"(      fixed[i] = x >= 2147483648.0f   ? INT32_MAX
                 : x > -2147483648.0f ? (int32_t)x
                 : x < 0              ? -INT32_MAX
                                      : $_MISSING;
    }
}
)";

constexpr std::string_view kIntegerSelfTest = R"(    int32_t inputs[$_INPUTS], outputs[$_OUTPUTS];
    for (int row = 0; row < {}; ++row) {{
      for (int i = 0; i < $_INPUTS; ++i) inputs[i] = $_AT(int32_t, rows + row * $_INPUTS + i);
      $_predict_fixed(inputs, outputs);
      for (int c = 0; c < $_OUTPUTS; ++c) {{
        if (outputs[c] != $_AT(int32_t, answers + row * $_OUTPUTS + c)) return 1 + row;
      }}
    }}
    return 0;
}})";

constexpr std::string_view kSine = R"(
/* In 14 binary places. The product wraps round once in each turn. */
static inline int32_t $_sine(int32_t z, unsigned places) {
  int32_t x = (int32_t)((uint32_t)z * (UINT32_C(683565276) >> places) >> 16) - 32768;
  x = x > 16384 ? x - 32768 : x < -16384 ? x + 32768 : -x;
  const int32_t square = x * x >> 14;
  return x * (25736 - (square * (10583 - (square * (1303 - (square * 72 >> 14)) >> 14)) >> 14)) >> 14;
}
)";

constexpr std::string_view kGelu = R"(
static inline int32_t $_gelu(int32_t z, unsigned places) {
  const int32_t reach = (int32_t)4 << places;
  if (z < -reach) return 0;
  const int32_t x = (z > reach ? reach : z) * (16384 >> places) >> 2;
  const int32_t gate = 16384 + $_tanh(x * (3268 + ((x * x >> 12) * 146 >> 12)) >> 12, 12);
  return (z > INT16_MAX ? INT16_MAX : z < -INT16_MAX ? -INT16_MAX : z) * gate >> 15;
}
)";

bool reads_tanh_table(Activation activation) {
  return activation == Activation::tanh || activation == Activation::gelu;
}

constexpr size_t kTanhEntries = 16 * kTanhReach + 1;

/// A C statement that turns z into a state.
std::string_view integer_activation(Activation activation) {
  switch (activation) {
    case Activation::tanh: return "z = $_tanh(z, places);";
    case Activation::sine: return "z = $_sine(z, places);";
    case Activation::gelu: return "z = $_gelu(z, places);";
    case Activation::relu: return "z = z < 0 ? 0 : z;";
    case Activation::smooth_relu:
      return "if (z < one) z += one, z = z < 0 ? 0 : z * z >> (places + 2);";
    case Activation::hard_tanh: return "z = z > one ? one : z < -one ? -one : z;";
    case Activation::linear: return "z = z < -INT16_MAX ? -INT16_MAX : z;";
    case Activation::radial:
    case Activation::sign: break;
  }
  throw std::logic_error("IntegerNetwork refuses this activation");
}

/// Each once.
std::vector<Activation> hidden_activations(const CodeParts& parts) {
  std::vector<Activation> all(parts.layers.begin(), parts.layers.end() - 1);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

class IntegerWriter {
 public:
  explicit IntegerWriter(const IntegerNetwork& network)
      : network_(network),
        program_(network.program()),
        tables_(network),
        parts_(tables_.parts),
        activations_(hidden_activations(parts_)),
        bytes_(program_.type == NumberType::int8),
        text_(program_,
              "$_predict_fixed has no floating point, division or library call, and cannot "
              "overflow.") {}

  std::string write(const std::string& prefix) {
    text_.line("\ntypedef int{}_t $_number;", bytes_ ? 8 : 16);
    text_.line("enum {{ $_STEP = {}, $_HOLDS = {} }};", bytes_ ? 256 : 1, kHolds);
    text_.line("#define $_DAMPING(bits) {}", bytes_ ? "((bits) & 7)" : "0");
    text_.add(kReaders);
    add_exponents();
    add_helpers();
    add_prediction();
    add_range_check();
    add_conversions();
    add_self_test();
    return text_.finished(prefix);
  }

 private:
  void add_exponents() {
    std::vector<int> inputs;
    for (const IntegerColumn& column : network_.columns().all()) inputs.push_back(column.exponent);
    text_.add_shifts(inputs, network_.output_exponents());
  }

  void add_range_check() {
    std::vector<std::int32_t> ends;
    for (const EncodeStep* step : program_.columns()) {
      const auto [low, high] = ordinary_cells(*step);
      const int exponent = network_.columns().all()[step->position].exponent;
      for (const double end : {std::ceil(std::ldexp(low, exponent)), std::ldexp(high, exponent)})
        ends.push_back(static_cast<std::int32_t>(std::clamp<double>(end, -INT32_MAX, INT32_MAX)));
    }
    text_.line("\n/* As $_outside, on fixed inputs. */");
    text_.line("static inline int $_outside_fixed(const int32_t *inputs) {{");
    text_.add_integers("int32_t", "ends", ends);
    text_.add(kOutsideFixed);
  }

  template <class Entry>
  void add_table(size_t count, Entry (*entry)(size_t)) {
    std::vector<Entry> entries(count);
    for (size_t i = 0; i < count; ++i) entries[i] = entry(i);
    text_.add_integers("uint16_t", "table", entries);
  }

  void add_helpers() {
    if (parts_.curves || parts_.softmax) text_.add(kFraction);
    if (parts_.asinh) {
      const size_t entries = network_.columns().asinh_entries();
      text_.line(
          "\n/* In 16 binary places. The table has 8 entries up to 1, and then 8 an octave. */");
      text_.line("static inline int32_t $_asinh(int32_t x, const uint16_t *w) {{");
      add_table(entries, asinh_entry);
      text_.line(kAsinh, (entries - 1) * 2048 - 1);
    }
    if (parts_.curves && bytes_) {
      text_.line(kCurves,
                 "gap = $_AT(uint8_t, n);\n    gap = (16 + (gap & 15)) << (gap >> 4) >> 4;",
                 "left * 256", kOneBits - 8);
    } else if (parts_.curves) {
      text_.line(kCurves, "gap = $_WORD(n);", "left", kOneBits);
    }
    if (parts_.dense) text_.add(kDenseSum);
    if (parts_.sparse) {
      const int bits = network_.distance_bits();
      text_.line(kSparseSum, bits, 15 - bits, 31 - bits, bits + 1, 17 + bits, (2 << bits) - 2);
    }
    if (std::ranges::count(activations_, Activation::sine) > 0) text_.add(kSine);
    if (std::ranges::none_of(activations_, reads_tanh_table)) return;
    text_.line(
        "\n/* In 14 binary places. */\nstatic inline int32_t $_tanh(int32_t z, unsigned places) "
        "{{");
    add_table(kTanhEntries, tanh_entry);
    text_.line(kTanh, kTanhReach);
    if (std::ranges::count(activations_, Activation::gelu) > 0) text_.add(kGelu);
  }

  void add_columns() {
    text_.line("  for (int i = 0; i < $_INPUTS; ++i) {{\n    int32_t x = inputs[i];");
    text_.line("    const int missing = x == $_MISSING;\n    const unsigned kind = $_WORD(w++);");
    if (parts_.look_ups) text_.add(kLookUp);
    if (parts_.categories) text_.add(kCategory);
    if (parts_.numbers) {
      text_.line(
          "    /* shift : 5, damping : 3, sets of curves : 4, asinh : 1, plain : 1, marks missing "
          ": 1, 0 */");
      if (parts_.asinh) text_.line("    if (kind & 8) x = $_asinh(x, w), w += 3;");
      text_.add(kPosition);
      if (parts_.curves) text_.add(kSets);
      text_.line("    if (kind & 2) *s++ = (int16_t)(missing ? $_HOLDS : 0);");
    }
    text_.line("  }}");
  }

  void add_layers() {
    text_.add(kLayerOpening);
    if (parts_.sparse) {
      text_.line("      {}z = $_sparse_sum(&p, x);",
                 parts_.dense ? "if (reads == UINT16_MAX) " : "");
    }
    if (parts_.dense) {
      text_.line("      {}if (reads > 0) z = $_dense_sum(n, x, reads), n += reads;",
                 parts_.sparse ? "else " : "");
    }
    text_.line(
        "      const int32_t unit = (int16_t)$_WORD(w++); /* bias : 13, further shift : 3 */");
    text_.line("      z >>= shift + (unsigned)(unit & 7);");
    text_.line("      z += (int32_t)((uint32_t)(unit >> 3) << bias_shift);");
    text_.line("      if (activation == 0) {{\n        *o++ = z;\n        continue;\n      }}");
    if (std::ranges::any_of(activations_, [](Activation a) {
          return a == Activation::smooth_relu || a == Activation::hard_tanh;
        }))
      text_.line("      const int32_t one = (int32_t)1 << places;");
    for (const Activation each : activations_) {
      const std::string condition =
          fmt::format("if (activation == {}) ", 1 + static_cast<int>(each));
      text_.line("      {}{}", activations_.size() > 1 ? condition : "", integer_activation(each));
    }
    if (!activations_.empty()) text_.line("      *s++ = (int16_t)(z >> 15 > 0 ? INT16_MAX : z);");
    text_.line(
        "    }} while (--units);\n    (void)x, (void)reads, (void)places;\n  }} while "
        "(activation);");
  }

  void add_targets() {
    text_.line("  for (int c = 0; c < $_OUTPUTS; ++c, w += {}) {{",
               2 * network_.numbers_per_target());
    text_.line("    int32_t y = outputs[c] + $_LONG(w);");
    if (parts_.logarithmic) text_.line(kHalvings, kExp2Terms[0], kExp2Terms[1], kExp2Terms[2]);
    if (parts_.exposure) text_.line(kTimesExposure, network_.average_exposure(), kExposureShift);
    if (parts_.bounded) {
      text_.line("    if (y < $_LONG(w + 2)) y = $_LONG(w + 2);");
      text_.line("    if (y > $_LONG(w + 4)) y = $_LONG(w + 4);");
    }
    text_.line("    outputs[c] = y;\n  }}\n  return 0;");
  }

  void add_prediction() {
    text_.line("\n/* A missing input is $_MISSING. {} */",
               parts_.softmax ? "Writes each class's probability, and returns the predicted one."
                              : "Writes each target's prediction, and returns 0.");
    text_.line("static inline int $_predict_fixed(const int32_t *inputs, int32_t *outputs) {{");
    text_.add_integers("uint16_t", "words", tables_.words);
    text_.add_integers("$_number", "numbers", tables_.numbers);
    if (parts_.sparse) {
      text_.add_integers("uint32_t", "pairs", tables_.pairs);
      text_.line("  const uint32_t *p = pairs;");
    }
    text_.line(
        "  /* Hidden from the optimiser, so that the size of the code follows from its parts. */");
    text_.line("  const uint16_t *volatile start = words;");
    text_.line("  const uint16_t *w = start;\n  const $_number *n = numbers;");
    text_.line("  int16_t signals[{}], *s = signals;\n  int32_t *o = outputs;", parts_.signals);
    text_.line("  (void)inputs, (void)n, (void)s;");
    if (network_.program().reads_columns()) add_columns();
    if (program_.schema.classes.size() == 2) text_.line("  *o++ = 0;");
    add_layers();
    if (parts_.softmax) {
      const int places = network_.layers().back().places;
      if (parts_.threshold) text_.line("  const int chosen = outputs[1] > {};", network_.cut());
      text_.line(kIntegerSoftmax, 12 - places, places, kExp2Terms[0], kExp2Terms[1], kExp2Terms[2]);
      text_.line("  return {};", parts_.threshold ? "chosen" : "best");
    } else {
      add_targets();
    }
    text_.line("}}");
  }

  void add_conversions() {
    std::vector<double> scales;
    for (const IntegerColumn& column : network_.columns().all())
      scales.push_back(std::ldexp(1, column.exponent));
    text_.line("\n/* NAN is a missing input. -ffast-math would break that. */");
    text_.line("static inline void $_to_fixed(const float *inputs, int32_t *fixed) {{");
    text_.add_reals("scales", scales);
    text_.line("    for (int i = 0; i < $_INPUTS; ++i) {{");
    text_.line("      const float x = {} * $_REAL_AT(scales + i);", text_.input());
    text_.add(kToFixed);
    scales.clear();
    for (const int exponent : network_.output_exponents())
      scales.push_back(std::ldexp(1, -exponent));
    text_.line("static inline void $_from_fixed(const int32_t *fixed, float *outputs) {{");
    text_.add_reals("scales", scales);
    text_.line(
        "    for (int c = 0; c < $_OUTPUTS; ++c) outputs[c] = (float)fixed[c] * $_REAL_AT(scales + "
        "c);\n}}");
    text_.line("static inline {} $_predict(const float *inputs, float *outputs) {{",
               parts_.softmax ? "int" : "void");
    text_.line("  int32_t fixed[$_INPUTS], results[$_OUTPUTS];\n  $_to_fixed(inputs, fixed);");
    text_.line("  {}$_predict_fixed(fixed, results);", parts_.softmax ? "const int best = " : "");
    text_.line("  $_from_fixed(results, outputs);\n{}}}", parts_.softmax ? "  return best;\n" : "");
  }

  void add_self_test() {
    std::vector<Row> rows = self_test_rows(program_);
    Row& extremes = rows.emplace_back(rows[0]);
    for (size_t c = 0; c < extremes.size(); ++c) extremes[c] = c % 2 == 0 ? INFINITY : -INFINITY;
    std::vector<std::int32_t> inputs;
    std::vector<std::int32_t> answers;
    for (const Row& row : rows) {
      const std::vector<std::int32_t> own = network_.columns().to_fixed(row);
      std::ranges::copy(own, std::back_inserter(inputs));
      std::ranges::copy(network_.predict_fixed(own), std::back_inserter(answers));
    }
    text_.line(
        "\n/* Returns 0 if the stored rows give the stored answers, or else the row that fails. "
        "*/");
    text_.line("static inline int $_self_test(void) {{");
    text_.add_integers("int32_t", "rows", inputs);
    text_.add_integers("int32_t", "answers", answers);
    text_.line(kIntegerSelfTest, rows.size());
  }

  const IntegerNetwork& network_;
  const Program& program_;
  IntegerTables tables_;
  const CodeParts& parts_;
  std::vector<Activation> activations_;
  bool bytes_;
  CText text_;
};

}  // namespace

std::string to_c_header(const IntegerNetwork& network, const std::string& prefix) {
  return IntegerWriter(network).write(prefix);
}

Footprint integer_footprint(const IntegerNetwork& network) {
  const IntegerTables tables(network);
  const NumberType type = network.program().type;
  const size_t entries =
      (tables.parts.asinh ? network.columns().asinh_entries() : 0) +
      (std::ranges::any_of(hidden_activations(tables.parts), reads_tanh_table) ? kTanhEntries : 0);
  const size_t constants = 2 * (tables.words.size() + entries) + 4 * tables.pairs.size() +
                           tables.numbers.size() * (type == NumberType::int8 ? 1 : 2);
  const Footprint code = code_footprint(tables.parts, type);
  return with_windows({code.flash + constants, code.stack + 2 * tables.parts.signals, constants},
                      network.program());
}

}  // namespace growmlp::exporting
