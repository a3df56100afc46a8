// From a header's int32 inputs to the network's int16 signals. docs/export.md has the scheme.
#pragma once

#include "export/program.hpp"

namespace growmlp::exporting {

inline constexpr std::int32_t kMissingInput = INT32_MIN;
/// Probabilities, fractions and tanh have this many binary places.
inline constexpr int kOneBits = 14;
inline constexpr std::int32_t kOne = 1 << kOneBits;
/// A plain number's training range takes a third of an int16. Other signals are about as wide, so
/// that a unit's weights are alike in size. An indicator's share is an int8 times this step.
inline constexpr std::int32_t kShareStep = 64;
inline constexpr std::int32_t kHolds = INT8_MAX * kShareStep;

/// part / whole, for a part no greater, in kOneBits places and rounded down.
inline std::int32_t fraction(std::uint32_t part, std::uint32_t whole) {
  return static_cast<std::int32_t>((std::uint64_t{part} << kOneBits) / whole);
}

/// An entry of the table of asinh, in 12 places. There are 8 up to 1, and then 8 an octave.
std::uint16_t asinh_entry(size_t index);
/// The distance between knots that a byte stands for: a 4-bit exponent and a 4-bit mantissa.
inline std::int32_t gap_of_byte(unsigned byte) {
  return static_cast<std::int32_t>((16 + byte % 16) << (byte / 16) >> 4U);
}

inline constexpr int kMostAsinhGain = 8;
/// asinh((x - centre) / width), where 1 / width is (1 + mantissa / 2^11) / 2^(14 + shift).
struct IntegerAsinh {
  std::int32_t centre = 0;
  /// From -kMostAsinhGain on.
  int shift = 0;
  unsigned mantissa = 0;
};

/// Curves that share their knots, from position 0 to the column's last.
struct IntegerCurves {
  size_t count = 0;
  /// The first knot's heights, and then for each other its distance and its heights.
  std::vector<std::int32_t> numbers;
  unsigned damping = 0;
};

struct IntegerColumn {
  /// Its input is its value times 2^exponent.
  int exponent = 0;
  bool marks_missing = false;

  // A category has levels. `shares` are its indicators' values for a new one.
  size_t levels = 0;
  std::vector<std::int32_t> shares{};

  // One that is looked up has `width` numbers for each level. A new one gives zeros.
  size_t width = 0;
  size_t missing_level = 0;
  std::vector<std::int32_t> table{};

  // A number becomes a position from 0 to `top`: (x - low) >> shift, after any asinh.
  std::optional<IntegerAsinh> asinh{};
  std::int32_t low = 0;
  unsigned shift = 0;
  std::int32_t top = 0;
  /// The position of a missing value. The plain signal is the position less this.
  std::int32_t mean = 0;
  bool plain = false;
  /// The plain signal is shifted right by this, so that its weights are larger.
  unsigned damping = 0;
  std::vector<IntegerCurves> curves{};
};

/// A signal stands for the model's value gain x signal + base.
struct SignalScale {
  double gain = 0;
  double base = 0;
  /// The greatest magnitude that any input can give it.
  double most = INT16_MAX;
};

/// All of a model's columns. Throws InputError if one cannot be held in integers.
class IntegerColumns {
 public:
  explicit IntegerColumns(const Program& program);

  const std::vector<IntegerColumn>& all() const { return columns_; }
  const std::vector<SignalScale>& scales() const { return scales_; }
  /// Zero if no column needs the table.
  size_t asinh_entries() const { return asinh_entries_; }

  /// As NAME_to_fixed does it.
  std::vector<std::int32_t> to_fixed(const Row& cells) const;
  std::vector<std::int32_t> signals(std::span<const std::int32_t> inputs) const;

 private:
  IntegerColumn plan_category(const EncodeStep& step);
  IntegerColumn plan_look_ups(const EncodeStep& step);
  IntegerColumn plan_number(const EncodeStep& step, double spans_ahead);
  IntegerCurves plan_curves(const IntegerColumn& column, const Variable& variable,
                            const CurveSet& set, Bounds range);
  void equalise(const Network& network);
  void add_indicator_scale(const EncodeStep& step, size_t k);

  std::int32_t transformed(const IntegerColumn& column, std::int32_t input) const;
  std::int32_t position(const IntegerColumn& column, std::int32_t input) const;
  void add_indicators(const IntegerColumn& column, std::int32_t input,
                      std::vector<std::int32_t>& signals) const;
  void add_look_ups(const IntegerColumn& column, std::int32_t input,
                    std::vector<std::int32_t>& signals) const;
  void look_up(const IntegerCurves& curves, std::int32_t position,
               std::vector<std::int32_t>& signals) const;

  /// Whether a stored number is a byte, which counts 256 times.
  bool bytes_;
  size_t asinh_entries_ = 0;
  std::vector<IntegerColumn> columns_;
  std::vector<SignalScale> scales_;
};

}  // namespace growmlp::exporting
