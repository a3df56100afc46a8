#include "methods/auto/finalists.hpp"

#include <algorithm>
#include <map>

namespace growmlp::automatic {

const Finalist& choose(std::span<const Finalist> finalists, double negligible,
                       std::optional<double> max_error) {
  double least = INFINITY;
  for (const Finalist& each : finalists)
    least = each.recommended ? std::min(least, each.loss) : least;
  const auto good_enough = [&](const Finalist& each) {
    return max_error && each.error <= *max_error;
  };
  const bool reachable = std::ranges::any_of(finalists, good_enough);
  return *std::ranges::min_element(finalists, {}, [&](const Finalist& each) {
    const bool sufficient =
        reachable ? good_enough(each) : each.recommended && each.loss <= least + negligible;
    return std::tuple(!sufficient, each.parameters(), each.loss);
  });
}

std::vector<CurvePoint> curve_of(std::span<const Finalist> finalists, const Finalist& chosen) {
  std::map<size_t, const Finalist*> by_size;
  for (const Finalist& each : finalists) {
    if (!std::isfinite(each.loss + each.error)) continue;
    const Finalist*& best = by_size[each.parameters()];
    if (best == nullptr || &each == &chosen || (best != &chosen && each.loss < best->loss))
      best = &each;
  }
  std::vector<CurvePoint> curve;
  for (const auto& [parameters, each] : by_size) {
    const auto& [schema, network] = std::tie(each->model.schema, each->model.network);
    CurvePoint& point =
        curve.emplace_back(CurvePoint{network.shape.hidden_sizes(), parameters, each->error});
    if (parameters < chosen.parameters()) point.kept = {schema.inputs, network};
  }
  return curve;
}

}  // namespace growmlp::automatic
