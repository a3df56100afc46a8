#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// Beside the constant's and the linear model's, unless they are NaN.
std::string describe_held_out(const Schema& schema, const Estimates& estimates);
std::string describe_error(const Schema& schema, double error);
/// Such as "8-12-1, 121 parameters", or
/// "8-12-1, pruned to 40 of 108 weights, with curves, 71 parameters".
std::string describe_size(const Model& model);

}  // namespace growmlp
