// How a column's cells become a network's inputs. Fitting, prediction and the exports all start
// from here, and agree with Variable::scaled, which is the definition for one value.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Successive inputs of one column whose curves have the same knots, so that one search serves all.
struct CurveSet {
  /// The position of the first among the network's inputs.
  size_t first = 0;
  std::span<const double> knots;
  std::vector<std::span<const double>> heights{};
};

/// The inputs that one column gives, which stand together in a schema: its numbers or its levels'
/// indicators, then perhaps the indicator of a missing value, or else the numbers that it looks up.
/// The schema must outlive it.
struct ColumnEncoding {
  /// The position of the first among the network's inputs.
  size_t first = 0;
  std::span<const Variable> variables;
  /// How many of the variables are numbers. They share one scaling, and only the first may lack a
  /// curve.
  size_t numbers = 0;
  /// The scaled cell is put in the column's first input, where each set reads it. They are listed
  /// last first, since the set that starts there overwrites it.
  std::vector<CurveSet> curves{};
  /// How many of the variables are looked up.
  size_t look_ups = 0;
  /// The level that they look up for a missing value, if there is one.
  size_t missing_level = SIZE_MAX;
  /// The index of a level is that of its indicator, if it has one.
  std::vector<std::string> indicated_levels{};
  /// The scaled value of each indicator when it holds, and when it does not.
  std::vector<double> on{};
  std::vector<double> off{};

  const std::string& name() const { return variables[0].name; }
  bool is_category() const { return variables[0].reads_labels(); }
  /// All that training had.
  std::span<const std::string> known_levels() const {
    return look_ups > 0 ? variables[0].table->levels : indicated_levels;
  }
  /// The first of those, which the network tells from a new one. Only these are exported.
  std::span<const std::string> levels() const {
    return look_ups > 0 ? known_levels().first(variables[0].table->own_levels()) : known_levels();
  }
  /// The k-th number that a level looks up. Any index past those levels gives zero.
  double looked_up(size_t k, size_t level) const {
    const std::vector<double>& own = variables[k].table->numbers[variables[k].entry];
    return level < own.size() ? own[level] : 0;
  }
  bool knows_missing() const { return marks_missing() || missing_level != SIZE_MAX; }
  bool marks_missing() const { return variables.back().kind == Variable::Kind::missing; }
  size_t level_variables() const { return on.size() - (marks_missing() ? 1 : 0); }
};

/// The training range of a number, with a margin for the ordinary rows that pass it.
Bounds ordinary_range(const Variable& variable);

/// Whether an input may come straight after another of the same column.
bool may_follow(const Variable& before, const Variable& input);
/// Whether both are curves of one column, with the same knots.
bool share_knots(const Variable& before, const Variable& input);

/// Throws InputError if a column's inputs are not in an order that `may_follow` allows.
std::vector<ColumnEncoding> column_encodings(std::span<const Variable> inputs);

/// Applies the variable's asinh transform, offset and spread in place. Returns the sum of the
/// results' magnitudes, so that a caller finds a missing or a huge value without a second pass.
double standardise(const Variable& variable, std::span<double> values);

/// Evaluates the set's curves at `scaled`, as Curve does. Curve c is written from out[c * stride]
/// on, and may overwrite `scaled`.
void apply_curves(const CurveSet& curves, std::span<const double> scaled, double* out,
                  size_t stride);

/// The inverse of `standardise`, for a target.
template <class Real>
Real unstandardise(const Variable& target, Real output) {
  return output * Real(target.spread) + Real(target.offset);
}

/// `standardise` with no division, as exports compute it: x = (cell - origin - residue) * scale,
/// and with an asinh transform then (asinh(x) - offset) * gain. The origin is exact in the export's
/// number type and the residue is what rounding it lost, so a large offset costs no precision.
struct ScalingConstants {
  ScalingConstants() = default;
  ScalingConstants(const Variable& variable, bool float32);

  template <class Real>
  Real operator()(Real cell) const {
    const Real x = (cell - Real(origin) - Real(residue)) * Real(scale);
    return asinh ? (std::asinh(x) - Real(offset)) * Real(gain) : x;
  }

  double origin = 0;
  double residue = 0;
  double scale = 0;
  bool asinh = false;
  double offset = 0;
  double gain = 1;
};

}  // namespace growmlp
