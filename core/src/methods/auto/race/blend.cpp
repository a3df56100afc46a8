#include "methods/auto/race/blend.hpp"

#include <algorithm>

namespace growmlp::automatic {

Evaluation blend(std::span<Candidate> candidates, const HeldOutRows& held_out, size_t picks) {
  // The first pick is the best of those that have every row.
  Candidate* pick = &*std::ranges::min_element(candidates, {}, [](const Candidate& each) {
    return std::pair(SIZE_MAX - each.outputs.size(), each.held_out.loss);
  });
  std::vector<double> mean(pick->outputs.size());
  // On the rows that a candidate lacks, the blend stays as it is.
  const auto with = [&](const Candidate& added, double share) {
    std::vector<double> result = mean;
    for (size_t i = 0; i < added.outputs.size(); ++i)
      result[i] += share * (added.held_out.inverse_temperature * added.outputs[i] - mean[i]);
    return result;
  };
  for (Candidate& each : candidates) each.share = 0;
  const auto add = [&](Candidate& added, double share) {
    mean = with(added, share);
    for (Candidate& each : candidates) each.share *= 1 - share;
    added.share += share;
  };
  for (size_t count = 1; count <= picks; ++count) {
    const double share = 1 / static_cast<double>(count);
    double least = INFINITY;
    for (Candidate& each : count == 1 ? std::span<Candidate>() : candidates) {
      const double loss = held_out.loss(with(each, share));
      if (loss < least) std::tie(least, pick) = std::pair(loss, &each);
    }
    add(*pick, share);
  }
  Evaluation result = held_out.evaluate(mean);
  for (Candidate& each : candidates) {
    constexpr double kStandardErrors = 3;
    if (!each.is_steady() || each.outputs.size() < mean.size() ||
        PairedComparison(each.held_out, result).behind_by(kStandardErrors))
      continue;
    add(each, 2.0 / 3);
    result = held_out.evaluate(mean);
    break;
  }
  for (Candidate& each : candidates) each.share *= result.inverse_temperature;
  return result;
}

}  // namespace growmlp::automatic
