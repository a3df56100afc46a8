// How a column's cells become a network's inputs. Fitting, prediction and the exports all start
// from here, and agree with Variable::scaled, which is the definition for one value.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The inputs that one column gives, which stand together in a schema: its numbers or its levels'
/// indicators, then perhaps the indicator of a missing value. The schema must outlive it.
struct ColumnEncoding {
  /// The position of the first among the network's inputs.
  size_t first = 0;
  std::span<const Variable> variables;
  /// How many of the variables are numbers.
  size_t numbers = 0;
  /// A category's levels. The index of a level is that of its indicator, if it has one.
  std::vector<std::string> level_names{};
  /// The scaled value of each indicator when it holds, and when it does not.
  std::vector<double> on{};
  std::vector<double> off{};

  const std::string& name() const { return variables[0].name; }
  bool is_category() const { return !level_names.empty(); }
  bool marks_missing() const { return variables.back().kind == Variable::Kind::missing; }
  size_t level_variables() const { return on.size() - (marks_missing() ? 1 : 0); }
};

std::vector<ColumnEncoding> column_encodings(std::span<const Variable> inputs);

/// Applies the variable's asinh transform, offset and spread in place. Returns the sum of the
/// results' magnitudes, so that a caller finds a missing or a huge value without a second pass.
double standardise(const Variable& variable, std::span<double> values);

/// The inverse, for a target.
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
