#pragma once

#include <cstdlib>
#include <optional>

namespace growmlp {

/// What OMP_NUM_THREADS holds, which is how joblib gives a worker its share of the machine.
inline std::optional<size_t> threads_asked_for() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  const long count = text == nullptr ? 0 : std::strtol(text, nullptr, 10);
  return count > 0 ? std::optional<size_t>(count) : std::nullopt;
}

}  // namespace growmlp
