#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// Beside the linear model's, unless that is NaN.
std::string describe_held_out(const Schema& schema, double error, double linear_error);
std::string describe_error(const Schema& schema, double error);
/// Such as "8-12-1, 121 parameters", or
/// "8-12-1, pruned to 40 of 108 weights, with curves, 71 parameters".
std::string describe_size(const Model& model);

}  // namespace growmlp
