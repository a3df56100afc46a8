#include "export/integer/columns.hpp"

#include <algorithm>
#include <utility>

#include "export/integer/knots.hpp"
#include "export/probes.hpp"
#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp::exporting {
namespace {

constexpr int kAsinhBits = 12;
/// The table is interpolated to this many places.
constexpr int kAsinhResultBits = 16;
constexpr unsigned kOctaveEntries = 8;
/// Up to 2^22 widths, beyond which an entry would not fit its 16 bits.
constexpr size_t kMostAsinhEntries = 23 * kOctaveEntries + 1;
/// What the words of a column can count.
constexpr size_t kMostLevels = 8191;
constexpr size_t kMostSets = 15;
constexpr size_t kMostLookUps = 255;
/// A number saturates so many times its training range beyond either end.
constexpr double kSpansBeyond = 1;

[[noreturn]] void refuse(const EncodeStep& step, std::string_view cause) {
  throw InputError("Integers cannot hold column " + quote(step.name()) + ": " + std::string(cause) +
                   ". Export it in floating point: --precision f64.");
}

std::int32_t saturated(double value) {
  return static_cast<std::int32_t>(std::round(std::clamp<double>(value, -INT32_MAX, INT32_MAX)));
}

/// Of a curve or a looked-up number. Bytes fill their type, and are damped later.
double most_signal(bool bytes) { return bytes ? INT16_MAX : 2 * kHolds; }

/// The table's index, and 11 places beyond it.
std::uint32_t asinh_place(const IntegerAsinh& asinh, std::int32_t input) {
  auto size = static_cast<std::uint32_t>(std::abs(std::int64_t{input} - asinh.centre));
  size >>= std::max(asinh.shift, 0);
  std::uint32_t octaves = 0;
  for (int gain = -asinh.shift; gain > 0; --gain) size >= kOne ? ++octaves : size <<= 1U;
  for (; size >= 2 * kOne; ++octaves) size >>= 1U;
  size += size * asinh.mantissa >> 11U;
  for (; size >= 2 * kOne; ++octaves) size >>= 1U;
  return size + (octaves << kOneBits);
}

/// A device runs on later days than it was trained on, and is asked about longer exposures. So
/// these give a few of their bits to values past the training range.
double spans_ahead(const Program& program, const EncodeStep& column) {
  const std::optional<Variable>& exposure = program.schema.exposure;
  if (exposure && exposure->name == column.name()) return 15;
  return program.elapsed_field(column) != nullptr ? 3 : 0;
}

}  // namespace

std::uint16_t asinh_entry(size_t index) {
  const size_t octave = std::max<size_t>(index / kOctaveEntries, 1) - 1;
  const double x = static_cast<double>(index - octave * kOctaveEntries) / kOctaveEntries;
  return static_cast<std::uint16_t>(
      std::lround(std::ldexp(std::asinh(std::ldexp(x, static_cast<int>(octave))), kAsinhBits)));
}

IntegerColumns::IntegerColumns(const Program& program) : bytes_(program.type == NumberType::int8) {
  for (const EncodeStep* step : program.columns()) {
    columns_.push_back(step->look_ups > 0    ? plan_look_ups(*step)
                       : step->is_category() ? plan_category(*step)
                                             : plan_number(*step, spans_ahead(program, *step)));
    columns_.back().marks_missing = step->marks_missing();
  }
  if (bytes_) equalise(program.model.network);
}

/// A unit's weights share one scale, at which those of a weak signal would round to almost nothing.
/// Signals have bits to spare, so a weak one gives up some.
void IntegerColumns::equalise(const Network& network) {
  constexpr int kMostDamping = 5;
  std::vector<double> strengths;
  for (size_t k = 0; k < scales_.size(); ++k) {
    double squares = 0;
    for (size_t unit = 0; unit < network.shape.layers()[0].units; ++unit)
      squares += std::pow(network.unit(0, unit)[1 + k] * scales_[k].gain, 2);
    strengths.push_back(std::sqrt(squares));
  }
  const double strongest = std::ranges::max(strengths);
  size_t next = 0;
  const auto damp = [&](size_t count) {
    const double own = std::ranges::max(std::span(strengths).subspan(next, count));
    const int damping = own > 0 ? std::min(std::ilogb(strongest / own), kMostDamping) : 0;
    for (SignalScale& scale :
         std::span(scales_).subspan(std::exchange(next, next + count), count)) {
      scale.gain = std::ldexp(scale.gain, damping);
      scale.most = std::ceil(std::ldexp(scale.most, -damping));
    }
    return damping;
  };
  for (IntegerColumn& column : columns_) {
    if (column.width > 0) {
      column.damping = damp(column.width);
      continue;
    }
    if (column.plain) column.damping = damp(1);
    for (IntegerCurves& curves : column.curves) curves.damping = damp(curves.count);
    next += column.levels > 0 ? column.shares.size() : column.marks_missing ? 1 : 0;
  }
}

void IntegerColumns::add_indicator_scale(const EncodeStep& step, size_t k) {
  scales_.push_back({(step.on[k] - step.off[k]) / kHolds, step.off[k], kHolds});
}

IntegerColumn IntegerColumns::plan_category(const EncodeStep& step) {
  if (step.on.size() > kMostLevels) refuse(step, "it has over 8191 levels");
  IntegerColumn column{.levels = step.levels().size()};
  for (size_t k = 0; k < step.on.size(); ++k) {
    add_indicator_scale(step, k);
    const double share = std::clamp(step.variables[k].offset, 0.0, 1.0);
    column.shares.push_back(saturated(share * INT8_MAX));
  }
  return column;
}

IntegerColumn IntegerColumns::plan_look_ups(const EncodeStep& step) {
  const size_t levels = step.levels().size();
  if (step.look_ups > kMostLookUps) refuse(step, "it looks up over 255 numbers");
  IntegerColumn column{.levels = levels,
                       .width = step.look_ups,
                       .missing_level = std::min(step.missing_level, levels),
                       .table = std::vector<std::int32_t>(levels * step.look_ups)};
  for (size_t k = 0; k < column.width; ++k) {
    double reach = 0;
    for (size_t level = 0; level < levels; ++level)
      reach = std::max(reach, std::abs(step.looked_up(k, level)));
    const double unit = reach / (bytes_ ? INT8_MAX : kHolds);
    for (size_t level = 0; level < levels && unit > 0; ++level)
      column.table[level * column.width + k] = saturated(step.looked_up(k, level) / unit);
    scales_.push_back({unit / (bytes_ ? 256 : 1), 0, most_signal(bytes_)});
  }
  return column;
}

IntegerColumn IntegerColumns::plan_number(const EncodeStep& step, double spans_ahead) {
  const Variable& variable = step.variables[0];
  const bool plain = step.numbers > 0 && !variable.curve;
  auto [least, most] = range_of(variable);
  // A curve is flat beyond its knots, but a plain number goes on.
  const double room = plain ? kSpansBeyond * (most - least) : 0;
  most += std::max(room, spans_ahead * (most - least));
  least -= room;
  const double reach = std::max({std::abs(least), std::abs(most), 1e-28});
  if (!(reach < 1e37)) refuse(step, "its range is beyond float32");
  if (step.curves.size() > kMostSets) refuse(step, "its curves have over 15 sets of knots");
  // The range takes half of an int32.
  IntegerColumn column{.exponent = 29 - std::ilogb(reach)};
  const auto input = [&](double value) { return saturated(std::ldexp(value, column.exponent)); };
  double unit = std::ldexp(1, -column.exponent);
  if (variable.asinh) {
    // The width must take 6 bits, even if an outlier then lies beyond the int32.
    const auto& [centre, width] = *variable.asinh;
    column.exponent = std::max(column.exponent, kOneBits - kMostAsinhGain - std::ilogb(width));
    const double wide = std::ldexp(width, column.exponent);
    const int shift = static_cast<int>(std::ceil(std::log2(wide))) - kOneBits;
    if (std::abs(input(centre)) > INT32_MAX / 2 || shift > 31 - kMostAsinhGain ||
        column.exponent > 126)
      refuse(step, "its spread is too small beside its values");
    const double mantissa = std::ldexp(std::ldexp(1, kOneBits + shift) / wide - 1, 11);
    column.asinh = {input(centre), shift,
                    static_cast<unsigned>(std::clamp(saturated(mantissa), 0, 2047))};
    for (const double end : {least, most}) {
      asinh_entries_ = std::clamp<size_t>(asinh_place(*column.asinh, input(end)) / 2048 + 2,
                                          asinh_entries_, kMostAsinhEntries);
    }
    unit = std::ldexp(1, -kAsinhResultBits);
  }
  const std::int64_t first = transformed(column, input(least));
  const std::int64_t span = transformed(column, input(most)) - first;
  while (span >> column.shift >= INT16_MAX) ++column.shift;
  // Starting half a step early rounds to the nearest position.
  column.low = static_cast<std::int32_t>(
      std::max<std::int64_t>(first - (1 << column.shift) / 2, -INT32_MAX));
  column.top = static_cast<std::int32_t>((first + span - column.low) >> column.shift);
  column.mean = position(column, input(unscaled(variable, 0)));

  column.plain = plain;
  if (column.plain) {
    const double per_unit = variable.spread == 0 ? 0 : 1 / variable.spread;
    const double gain = std::ldexp(unit, static_cast<int>(column.shift)) * per_unit;
    scales_.push_back(
        {gain,
         (static_cast<double>(first) * unit - variable.offset) * per_unit + gain * column.mean,
         static_cast<double>(std::max(column.mean, column.top - column.mean))});
  }
  for (auto set = step.curves.rbegin(); set != step.curves.rend(); ++set)
    column.curves.push_back(plan_curves(column, variable, *set, {least, most}));
  if (step.marks_missing()) add_indicator_scale(step, 0);
  return column;
}

IntegerCurves IntegerColumns::plan_curves(const IntegerColumn& column, const Variable& variable,
                                          const CurveSet& set, Bounds range) {
  // Knots go through the same arithmetic as inputs, so that a value on a knot stays on it.
  Variable plain = variable;
  plain.curve.reset();
  const auto [least, most] = range;
  std::vector<double> places{plain.scaled(least)};
  std::vector<std::int32_t> positions{0};
  for (const double knot : set.knots) {
    const std::int32_t own =
        position(column, saturated(std::ldexp(unscaled(variable, knot), column.exponent)));
    if (own == positions.back() || own == column.top) continue;
    places.push_back(knot);
    positions.push_back(own);
  }
  places.push_back(plain.scaled(most));
  positions.push_back(std::max(column.top, 1));

  const double largest = bytes_ ? INT8_MAX : kHolds;
  std::vector<Curve> curves;
  for (const std::span<const double> heights : set.heights) {
    const Curve exact{{set.knots.begin(), set.knots.end()}, {heights.begin(), heights.end()}};
    Curve& own = curves.emplace_back(Curve{{positions.begin(), positions.end()}, places});
    for (double& height : own.heights) height = exact(height);
    const auto [lowest, highest] = std::ranges::minmax(own.heights);
    const double middle = (lowest + highest) / 2;
    const double step = (highest - middle) / largest;
    for (double& height : own.heights) height = step > 0 ? (height - middle) / step : 0;
    scales_.push_back({step / (bytes_ ? 256 : 1), middle, most_signal(bytes_)});
  }
  return {curves.size(), encode_knots(curves, bytes_)};
}

std::vector<std::int32_t> IntegerColumns::to_fixed(const Row& cells) const {
  std::vector<std::int32_t> inputs;
  for (size_t c = 0; c < cells.size(); ++c) {
    const double value = std::ldexp(static_cast<float>(cells[c]), columns_[c].exponent);
    inputs.push_back(std::isnan(value) ? kMissingInput : saturated(std::trunc(value)));
  }
  return inputs;
}

std::int32_t IntegerColumns::transformed(const IntegerColumn& column, std::int32_t input) const {
  if (!column.asinh) return input;
  const std::uint32_t place =
      std::min<size_t>(asinh_place(*column.asinh, input), (asinh_entries_ - 1) * 2048 - 1);
  const std::int32_t left = asinh_entry(place / 2048);
  const auto size = static_cast<std::int32_t>(
      left * 16 + ((asinh_entry(place / 2048 + 1) - left) * (place % 2048) >> 7U));
  return input < column.asinh->centre ? -size : size;
}

std::int32_t IntegerColumns::position(const IntegerColumn& column, std::int32_t input) const {
  const std::int64_t past = std::int64_t{transformed(column, input)} - column.low;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(past >> column.shift, 0, column.top));
}

void IntegerColumns::look_up(const IntegerCurves& curves, std::int32_t position,
                             std::vector<std::int32_t>& signals) const {
  const std::int32_t* left = curves.numbers.data();
  const auto gap = [&] {
    return bytes_ ? gap_of_byte(static_cast<std::uint8_t>(left[curves.count])) : left[curves.count];
  };
  for (; position > gap(); left += curves.count + 1) position -= gap();
  const std::int32_t along = fraction(position, gap());
  for (size_t c = 0; c < curves.count; ++c) {
    const std::int32_t rise = left[curves.count + 1 + c] - left[c];
    signals.push_back(bytes_ ? (left[c] * 256 + (rise * along >> (kOneBits - 8))) >> curves.damping
                             : left[c] + (rise * along >> kOneBits));
  }
}

void IntegerColumns::add_indicators(const IntegerColumn& column, std::int32_t input,
                                    std::vector<std::int32_t>& signals) const {
  const bool missing = input == kMissingInput;
  const size_t indicators = column.shares.size() - (column.marks_missing ? 1 : 0);
  const bool known = missing ? column.marks_missing : static_cast<size_t>(input) < column.levels;
  for (size_t k = 0; k < column.shares.size(); ++k) {
    const bool holds = k < indicators ? static_cast<size_t>(input) == k : missing;
    signals.push_back(!known ? column.shares[k] * kShareStep : holds ? kHolds : 0);
  }
}

void IntegerColumns::add_look_ups(const IntegerColumn& column, std::int32_t input,
                                  std::vector<std::int32_t>& signals) const {
  const size_t level = input == kMissingInput ? column.missing_level : static_cast<size_t>(input);
  for (size_t k = 0; k < column.width; ++k) {
    const std::int32_t number = level < column.levels ? column.table[level * column.width + k] : 0;
    signals.push_back(number * (bytes_ ? 256 : 1) >> column.damping);
  }
}

std::vector<std::int32_t> IntegerColumns::signals(std::span<const std::int32_t> inputs) const {
  std::vector<std::int32_t> signals;
  for (size_t c = 0; c < columns_.size(); ++c) {
    const IntegerColumn& column = columns_[c];
    const bool missing = inputs[c] == kMissingInput;
    if (column.width > 0) {
      add_look_ups(column, inputs[c], signals);
      continue;
    }
    if (column.levels > 0) {
      add_indicators(column, inputs[c], signals);
      continue;
    }
    const std::int32_t own = missing ? column.mean : position(column, inputs[c]);
    if (column.plain) signals.push_back((own - column.mean) >> column.damping);
    for (const IntegerCurves& curves : column.curves) look_up(curves, own, signals);
    if (column.marks_missing) signals.push_back(missing ? kHolds : 0);
  }
  return signals;
}

}  // namespace growmlp::exporting
