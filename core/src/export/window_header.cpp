// CText explains $. An int may have 16 bits. windows/features.cpp has the same arithmetic.
#include "export/window_header.hpp"

#include <bit>
#include <map>
#include <set>

#include "export/c_text.hpp"
#include "windows/known_windows.hpp"

namespace growmlp::exporting {
namespace {

using FeatureKind = WindowFeature::Kind;

constexpr size_t kFeatureWords = 5;
constexpr size_t kChannelWords = 4;

constexpr std::string_view kStream = R"(
/* The samples from one window's start to the next's. Define it first to choose another. */
#ifndef $_STEP
#define $_STEP {}L
#endif

/* Zeroed, it is empty. */
typedef struct {{
  int32_t filled;
  int16_t samples[{}][$_WINDOW];
}} $_stream;

static inline void $_stream_reset($_stream *stream) {{ stream->filled = 0; }})";

constexpr std::string_view kMean = R"(
/* Rounded down, by shifts and subtractions. */
$_ALONE int $_mean(const int16_t *x, unsigned count) {
  uint32_t rest = (uint32_t)count << 14, part = rest;
  unsigned mean = 0, bit = 16384;
  do rest += (uint32_t)(int32_t)x[--count];
  while (count);
  do {
    if (rest >= part) rest -= part, mean += bit;
    part >>= 1;
  } while ((bit >>= 1) != 0);
  return (int)mean - 16384;
}
)";

constexpr std::string_view kOctaves = R"(
/* 256 times the logarithm to base 2, in a straight line through each octave. */
$_ALONE int $_octaves(uint32_t size) {
  int octaves = 7 * 256;
  for (; size >> 9; size >>= 1) octaves += 256;
  for (; size < 256; size <<= 1) octaves -= 256;
  return octaves + (int)size;
}
)";

constexpr std::string_view kBandCode = R"(  uint32_t total = count;
  const unsigned turn = shape >> 8, cycles = shape & 255; /* 64ths of a turn for each difference */
  const int16_t *const end = x + count;
  unsigned span = stride;
  for (unsigned angle = turn; angle < 64; angle += angle) span += span;
  for (; (unsigned)(end - x) > span; x += span / 2) {
    int32_t real = 0, imaginary = 0;
    const int16_t *at = x;
    for (unsigned angle = 0; angle < 64; angle += turn, at += stride) {
      const int32_t rise = (int32_t)at[stride] - at[0];
      const int hann = 127 - $_AT(int8_t, cosines + angle);
      real += rise * (hann * $_AT(int8_t, cosines + (angle * cycles & 63)) >> 8);
      imaginary += rise * (hann * $_AT(int8_t, cosines + ((angle * cycles + 16) & 63)) >> 8);
    }
    if (real < 0) real = -real;
    if (imaginary < 0) imaginary = -imaginary;
    total += (uint32_t)(real + imaginary + (real > imaginary ? real : imaginary)) >> 7;
  }
  return $_octaves(total);
}
)";

constexpr std::string_view kFilterCode = R"(
/* Each tap is one less than two bits of `taps`, below a leading 1. */
$_ALONE int $_filter(const int16_t *x, unsigned count, unsigned taps, unsigned stride, int share) {
  uint32_t total = count;
  int positive = 0;
  for (unsigned rest = taps >> 2; rest > 1; rest >>= 2) count -= stride;
  do {
    int32_t sum = 0;
    unsigned place = --count;
    for (unsigned rest = taps; rest > 1; rest >>= 2, place += stride) sum += ((int32_t)(rest & 3) - 1) * x[place];
    if (sum > 0) ++positive;
    total += (uint32_t)(sum < 0 ? -sum : sum);
  } while (count);
  return share ? positive : $_octaves(total);
}
)";

constexpr std::string_view kFeatureOpening = R"(
/* A feature's words: channel : 12, kind : 4; its first sample; how many; its shape; its stride. */
$_ALONE int $_feature(const $_stream *stream, const uint16_t *w) {
  const unsigned kind = $_AT(uint16_t, w) & 15, first = $_AT(uint16_t, w + 1);
  const unsigned count = $_AT(uint16_t, w + 2), shape = $_AT(uint16_t, w + 3);
  const int16_t *const x = stream->samples[$_AT(uint16_t, w) >> 4] + first;
  (void)kind, (void)shape;
)";

/// For each kind: its part of NAME_feature, and the most bytes that this and its own function take.
constexpr std::array<std::pair<std::string_view, size_t>, kFeatureKinds.size()> kKindCode{{
    {"  if (kind == 0) return $_mean(x, count);\n", 16},
    {R"(  if (kind == 1) {
    int least = x[0];
    for (unsigned t = 1; t < count; ++t) least = x[t] < least ? x[t] : least;
    return least;
  }
)",
     40},
    {R"(  if (kind == 2) {
    int greatest = x[0];
    for (unsigned t = 1; t < count; ++t) greatest = x[t] > greatest ? x[t] : greatest;
    return greatest;
  }
)",
     40},
    {R"(  if (kind == 3) {
    const int mean = $_mean(x, count);
    uint32_t total = count;
    for (unsigned t = 0; t < count; ++t) total += (unsigned)(x[t] < mean ? mean - x[t] : x[t] - mean);
    return $_octaves(total);
  }
)",
     64},
    {R"(  if (kind == 4) {
    const int mean = $_mean(x, count);
    int crossings = 0;
    for (unsigned t = 1; t < count; ++t) crossings += (x[t] > mean) != (x[t - 1] > mean);
    return crossings;
  }
)",
     80},
    {R"(  if (kind == 5) {
    const int16_t *const y = stream->samples[shape] + first;
    const int mean = $_mean(x, count), other = $_mean(y, count);
    int agreeing = 0;
    for (unsigned t = 0; t < count; ++t) agreeing += (x[t] > mean) == (y[t] > other);
    return agreeing;
  }
)",
     112},
    {"  if (kind == 6) return $_band(x, count, shape, $_AT(uint16_t, w + 4));\n", 260 + kTurn},
    {"  if (kind == 7) return $_filter(x, count, shape, $_AT(uint16_t, w + 4), 0);\n", 24},
    {"  if (kind == 8) return $_filter(x, count, shape, $_AT(uint16_t, w + 4), 1);\n", 24},
}};

constexpr std::string_view kStore = R"(  if (stream->filled == $_WINDOW) {{
    for (int c = 0; c < {0}; ++c) {{
      /* Volatile, or a compiler would call memmove. */
      volatile int16_t *const x = stream->samples[c];
      for (int32_t t = $_STEP; t < $_WINDOW; ++t) x[t - $_STEP] = x[t];
    }}
    stream->filled -= $_STEP;
  }}
  for (int c = 0; c < {0} && stream->filled >= 0; ++c) {{
    const uint16_t *const w = channels + 4 * c; /* column, centre, and gain + 31 */
    const unsigned column = $_AT(uint16_t, w), gain = $_AT(uint16_t, w + 3);
    const int32_t centre = (int32_t)($_AT(uint16_t, w + 1) | (uint32_t)$_AT(uint16_t, w + 2) << 16);
    const int32_t x = {1};
    uint32_t size = x < centre ? (uint32_t)centre - (uint32_t)x : (uint32_t)x - (uint32_t)centre;
    size = gain < 31 ? size >> (31 - gain) : (size >> 14 ? 16384 : size) << (gain - 31);
    if (size >> 14) size = 16383;
    stream->samples[c][stream->filled] = (int16_t)(x < centre ? -(int)size : (int)size);
  }}
  if (++stream->filled < $_WINDOW) return -1;)";

constexpr std::string_view kRealSample = R"(static inline int32_t $_fixed_sample($_real x) {
  return x > ($_real)2147483000.0 ? INT32_MAX : x > ($_real)-2147483000.0 ? (int32_t)lrint@(x) : -INT32_MAX;
}
)";

constexpr std::string_view kOutsideCode = R"(  int16_t place[{0}];
  if (stream->filled != $_WINDOW) return 1;
  for (int k = 0; k < {0}; ++k) {{
    const int32_t own = (int32_t)$_feature(stream, features + 5 * k) - $_AT(int16_t, centres + k);
    place[k] = $_limited(own * $_AT(int16_t, scales + k) >> {1});
  }}
  for (int d = 0; d < {2}; ++d) {{
    const int8_t *const direction = directions + d * {0};
    int32_t along = 0;
    for (int k = 0; k < {0}; ++k) along += (int32_t)place[k] * $_AT(int8_t, direction + k);
    for (int k = 0; k < {0}; ++k)
      place[k] = $_limited(place[k] - ((along >> {3}) * $_AT(int8_t, direction + k) >> {3}));
  }}
  const int16_t *prototype = prototypes;
  for (int c = 0; c < {4}; ++c) {{
    int32_t distance = 0;
    for (int k = 0; k < {0}; ++k, ++prototype) {{
      const int gap = place[k] - $_AT(int16_t, prototype);
      distance += gap < 0 ? -gap : gap;
    }}
    if (distance <= $_AT(int32_t, radii + c)) return 0;
  }}
  return 1;
}})";

/// What the features need of a header.
struct WindowParts {
  explicit WindowParts(const Windowing& windowing) {
    for (const WindowFeature& feature : windowing.features) {
      kinds.insert(feature.kind);
      slots[feature.channel];
      if (feature.kind == FeatureKind::agreement) slots[feature.other_channel];
    }
    size_t next = 0;
    for (auto& [channel, slot] : slots) slot = next++;
  }

  bool has(std::initializer_list<FeatureKind> any) const {
    return std::ranges::any_of(any, [&](FeatureKind kind) { return kinds.contains(kind); });
  }
  bool has_mean() const {
    using enum WindowFeature::Kind;
    return has({mean, deviation, crossings, agreement});
  }
  bool has_filter() const { return has({FeatureKind::filter_size, FeatureKind::filter_share}); }
  bool has_octaves() const {
    return has_filter() || has({FeatureKind::deviation, FeatureKind::band});
  }

  std::set<FeatureKind> kinds;
  /// Where a stream keeps each channel that is read.
  std::map<size_t, size_t> slots;
};

class WindowWriter {
 public:
  explicit WindowWriter(const Program& program)
      : program_(program),
        windowing_(program.schema.windowing.value()),
        parts_(windowing_),
        integers_(is_integer(program.type)),
        text_(program.float32, "$_push takes one sample at a time, and answers for each window.") {}

  std::string write(std::span<const int> output_exponents, const std::string& prefix) {
    add_names(output_exponents);
    text_.line(kStream, windowing_.step.value_or(windowing_.length), parts_.slots.size());
    add_features();
    add_push();
    add_outside();
    text_.line("\n/* Returns 0 if the network gives its stored answers. */");
    text_.line("static inline int $_self_test(void) {{ return $_net_self_test(); }}");
    return text_.finished(prefix);
  }

 private:
  void add_names(std::span<const int> output_exponents) {
    std::vector<std::string> names;
    std::vector<int> shifts;
    for (const Channel& channel : windowing_.channels) {
      names.push_back(channel.name);
      shifts.push_back(channel.input_shift);
    }
    text_.add_names(names, program_.output_names());
    text_.line("enum {{ $_WINDOW = {} }};", windowing_.length);
    if (integers_) text_.add_shifts(shifts, output_exponents);
  }

  void add_words(std::span<const WindowFeature> features) {
    std::vector<size_t> words;
    for (const WindowFeature& feature : features) {
      size_t shape = feature.kind == FeatureKind::agreement ? parts_.slots.at(feature.other_channel)
                     : feature.kind == FeatureKind::band
                         ? kTurn / feature.frame << 8U | feature.cycles
                         : 1;
      for (auto tap = feature.taps.rbegin(); tap != feature.taps.rend(); ++tap)
        shape = 4 * shape + 1 + *tap;
      words.insert(words.end(),
                   {parts_.slots.at(feature.channel) << 4U | static_cast<size_t>(feature.kind),
                    feature.first, feature.count, shape, feature.stride});
    }
    text_.add_integers("uint16_t", "features", words);
  }

  void add_features() {
    if (parts_.has_mean()) text_.add(kMean);
    if (parts_.has_octaves()) text_.add(kOctaves);
    if (parts_.has({FeatureKind::band})) {
      text_.line(
          "\n/* One frequency's amplitude in the differences, over frames that overlap by half. "
          "*/");
      text_.line(
          "$_ALONE int $_band(const int16_t *x, unsigned count, unsigned shape, unsigned stride) "
          "{{");
      std::vector<std::int32_t> cosines;
      while (cosines.size() < kTurn) cosines.push_back(cosine_entry(cosines.size()));
      text_.add_integers("int8_t", "cosines", cosines);
      text_.add(kBandCode);
    }
    if (parts_.has_filter()) text_.add(kFilterCode);
    text_.add(kFeatureOpening);
    for (const FeatureKind kind : parts_.kinds)
      text_.add(kKindCode.at(static_cast<size_t>(kind)).first);
    text_.line("  return 0;\n}}");
  }

  void add_push() {
    const char* number = integers_ ? "int32_t" : "$_real";
    if (!integers_) text_.add(kRealSample);
    text_.line(
        "\n/* Takes one value of each input. Returns -1 until a window is full. It then writes {}. "
        "*/",
        program_.classifies() ? "each class's\n   probability, and returns the predicted class"
                              : "each target's\n   prediction, and returns 0");
    text_.line("static inline int $_push($_stream *stream, const {0} *sample, {0} *outputs) {{",
               number);
    std::vector<std::uint16_t> words;
    std::vector<double> scales;
    for (const auto& [column, slot] : parts_.slots) {
      const Channel& channel = windowing_.channels[column];
      for (const std::int64_t word : std::array<std::int64_t, kChannelWords>{
               static_cast<std::int64_t>(column), channel.centre, channel.centre >> 16,
               channel.gain + 31})
        words.push_back(static_cast<std::uint16_t>(word));
      scales.push_back(std::ldexp(1, channel.input_shift));
    }
    text_.add_integers("uint16_t", "channels", words);
    if (!integers_) text_.add_reals("scales", scales);
    std::vector<WindowFeature> read;
    for (const std::string& name : program_.schema.input_columns())
      read.push_back(*std::ranges::find(windowing_.features, name, &WindowFeature::name));
    add_words(read);
    text_.line("  {} inputs[$_net_INPUTS];", number);
    text_.line(
        kStore, parts_.slots.size(),
        integers_ ? "sample[column]" : "$_fixed_sample(sample[column] * $_REAL_AT(scales + c))");
    text_.line(
        "  for (int i = 0; i < $_net_INPUTS; ++i)\n    inputs[i] = {}$_feature(stream, features + "
        "5 * i));",
        integers_ ? "$_net_input_from_int(i, " : "($_real)(");
    text_.line("  return {};\n}}", integers_               ? "$_net_predict_fixed(inputs, outputs)"
                                   : program_.classifies() ? "$_net_predict(inputs, outputs)"
                                                           : "$_net_predict(inputs, outputs), 0");
  }

  void add_outside() {
    const KnownWindows& known = windowing_.known;
    const auto joined = [](const std::vector<std::vector<std::int32_t>>& lists) {
      std::vector<std::int32_t> all;
      for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
      return all;
    };
    text_.line(
        "\nstatic inline int16_t $_limited(int32_t x) {{ return (int16_t)(x > {0} ? {0} : x < -{0} "
        "? -{0} : x); }}",
        kMostPlace);
    text_.line(
        "\n/* Just after $_push has answered: 1 if that window is like none in training. */");
    text_.line("static inline int $_outside(const $_stream *stream) {{");
    add_words(std::span(windowing_.features).first(known.centres.size()));
    text_.add_integers("int16_t", "centres", known.centres);
    text_.add_integers("int16_t", "scales", known.scales);
    text_.add_integers("int8_t", "directions", joined(known.directions));
    text_.add_integers("int16_t", "prototypes", joined(known.prototypes));
    text_.add_integers("int32_t", "radii", known.radii);
    text_.line(kOutsideCode, known.centres.size(), kScaleShift, known.directions.size(),
               kDirectionShift, known.radii.size());
  }

  const Program& program_;
  const Windowing& windowing_;
  WindowParts parts_;
  bool integers_;
  CText text_;
};

}  // namespace

std::string window_header(const Program& program, std::span<const int> output_exponents,
                          const std::string& prefix) {
  return WindowWriter(program).write(output_exponents, prefix);
}

Footprint with_windows(Footprint network, const Program& program) {
  if (!program.schema.windowing) return network;
  const Windowing& windowing = *program.schema.windowing;
  const WindowParts parts(windowing);
  const bool integers = is_integer(program.type);
  const size_t inputs = program.schema.input_columns().size();
  const size_t real = integers ? sizeof(std::int32_t) : program.real_bytes();
  const size_t constants = inputs * (2 * kFeatureWords + (integers ? 1 : 0)) +
                           parts.slots.size() * (2 * kChannelWords + (integers ? 0 : real));
  // Floating point also brings the library's conversions.
  size_t code = (integers ? 380 : 1400) + (parts.has_mean() ? 60 : 0) +
                (parts.has_octaves() ? 48 : 0) + (parts.has_filter() ? 120 : 0);
  for (const FeatureKind kind : parts.kinds) code += kKindCode.at(static_cast<size_t>(kind)).second;
  constexpr size_t kFrames = 48;
  return {network.flash + code + constants, network.stack + inputs * real + kFrames,
          network.constants + constants,
          4 + (2 * parts.slots.size() * windowing.length + 3) / 4 * 4};
}

}  // namespace growmlp::exporting
