#pragma once

#include "methods/auto/context.hpp"
#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

/// The columns that the networks read.
struct Encodings {
  std::shared_ptr<const Schema> plain;
  /// With heavy tails pulled in.
  std::shared_ptr<const Schema> asinh;
};

/// Under --max-inputs, keeps the columns that a small network misses most.
Encodings screen(const Context& context, const Plan& plan, const Deadline& deadline);

}  // namespace growmlp::automatic
