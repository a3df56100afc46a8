// What the methods' checks of their options share. Each throws InputError, naming the option.
#pragma once

#include <fmt/format.h>

#include "methods/job.hpp"

namespace growmlp {

/// Far above any use, and low enough for a GPU's grid and for any product of counts.
inline constexpr size_t kMostOfAnything = 50000;

inline void require(bool condition, std::string_view option, std::string_view rule) {
  if (!condition) throw InputError(fmt::format("{} {}.", option, rule));
}

inline void require_count(size_t count, std::string_view option, size_t least = 1) {
  require(count >= least && count <= kMostOfAnything, option,
          fmt::format("must be from {} to {}", least, kMostOfAnything));
}

inline void require_not_negative(double value, std::string_view option) {
  require(value >= 0 && std::isfinite(value), option, "must be zero or more");
}

inline void require_positive(double value, std::string_view option) {
  require(value > 0 && std::isfinite(value), option, "must be above zero");
}

inline void require_share(double share, const Job& job) {
  const double held_out = share * static_cast<double>(job.rows.rows());
  require(share < 1 && held_out >= 1, "--validation-share",
          "must be below 1, and hold out at least one row");
}

inline void check_descent(const Descent& descent) {
  require_positive(descent.rate, "--rate");
  require(descent.momentum >= 0 && descent.momentum < 1, "--momentum", "must be in [0, 1)");
}

inline bool is_evolution(Optimiser optimiser) {
  return optimiser == Optimiser::evolution || optimiser == Optimiser::batched_evolution;
}

inline void check_precision(const Job& job, bool is_quasi_newton) {
  require(is_quasi_newton || job.options.precision != Precision::mixed, "--precision mixed",
          "is for searches by bfgs or lbfgs");
}

}  // namespace growmlp
