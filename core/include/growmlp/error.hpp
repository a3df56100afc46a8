#pragma once

#include <stdexcept>

namespace growmlp {

/// A fault in what the user gave: a file, a table, an option. The message names the place.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A fit was abandoned because FitOptions::cancelled returned true.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("The fit was cancelled.") {}
};

}  // namespace growmlp
