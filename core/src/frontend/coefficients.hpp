#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// A linear model as a sum of terms in the user's units, for one output.
struct Formula {
  /// Such as a target's name, or the log-odds of a class.
  std::string of;
  double intercept = 0;
  /// Each term's coefficient, and its text.
  std::vector<std::pair<double, std::string>> terms{};
};
/// Empty unless the model is linear, with no curves.
std::vector<Formula> linear_formulas(const Model& model);

}  // namespace growmlp
