// What the code of a header takes, so that `export` needs no cross-compiler.
#pragma once

#include "export/program.hpp"

namespace growmlp::exporting {

/// The parts that a header has.
struct CodeParts {
  bool categories = false;
  bool look_ups = false;
  bool numbers = false;
  bool asinh = false;
  bool curves = false;
  bool softmax = false;
  bool logarithmic = false;
  bool bounded = false;
  bool exposure = false;
  bool threshold = false;
  /// The comparisons that find the marks of a missing value.
  size_t mark_tests = 0;
  bool dense = false;
  bool sparse = false;
  /// A large frame on the stack takes longer instructions to reach.
  size_t signals = 0;
  /// Of each layer that has units.
  std::vector<Activation> layers{};
};

/// Without the constants, and without the signals on the stack.
Footprint code_footprint(const CodeParts& parts, NumberType type);

}  // namespace growmlp::exporting
