#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace growmlp {

/// A fault in what the user gave: a file, a table, an option. The message names the place.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The GPU failed, or has too little memory.
class DeviceFault : public std::runtime_error {
 public:
  explicit DeviceFault(const std::string& cause)
      : std::runtime_error(cause + " --device cpu does the same work without it."),
        cause_length_(cause.size()) {}

  /// The message without its advice.
  std::string_view cause() const { return {what(), cause_length_}; }

 private:
  std::size_t cause_length_;
};

/// A fit was abandoned because FitOptions::cancelled returned true.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("The fit was cancelled.") {}
};

}  // namespace growmlp
