#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace growmlp {

/// The places of the values. Equal ones keep their order.
inline std::vector<size_t> largest_first(std::span<const double> values) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t k) { return values[k]; });
  return order;
}

}  // namespace growmlp
