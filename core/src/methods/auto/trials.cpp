#include "methods/auto/trials.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace growmlp::automatic {
namespace {

/// A loss this close to the best is not worth a larger network, however sure the difference. Those
/// who bring a large table want the last of its accuracy.
double negligible_share(const Trial& best) {
  constexpr size_t kManyHeldOut = 10'000;
  return best.row_losses.size() > kManyHeldOut ? 0.005 : 0.02;
}

/// In standard errors. The best of many trials is partly lucky, so a model with no hidden units is
/// given up only on good evidence. Between layers, error matters more than size.
double allowance(const Trial& trial) {
  if (trial.units() > 0) return 0.25;
  return trial.shape().hidden().empty() ? 1.5 : 2.5;
}

bool measurably_worse(const Trial& trial, const Trial& best) {
  if (!std::isfinite(trial.loss)) return true;
  if (trial.loss <= (1 + negligible_share(best)) * best.loss + kExactLoss) return false;
  const auto count = static_cast<double>(best.row_losses.size());
  double sum = 0;
  double squares = 0;
  for (size_t row = 0; row < best.row_losses.size(); ++row) {
    const double difference = trial.row_losses[row] - best.row_losses[row];
    sum += difference;
    squares += difference * difference;
  }
  return sum > trial.slack &&
         sum > allowance(trial) * std::sqrt(std::max(squares - sum * sum / count, 0.0));
}

}  // namespace

Network Trial::sharpened(Network network) const {
  for (double& weight : std::span(network.weights).subspan(network.shape.output().offset))
    weight *= sharpness;
  return network;
}

std::vector<const Network*> best_networks(std::span<const Trial> trials) {
  constexpr size_t kMostTrials = 5;
  constexpr double kMostBehind = 1.2;
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials) ranked.push_back(&trial);
  std::ranges::stable_sort(ranked, {}, &Trial::loss);
  std::vector<const Network*> networks;
  for (const Trial* trial : std::span(ranked).first(std::min(kMostTrials, ranked.size()))) {
    if (trial->loss > kMostBehind * ranked[0]->loss) break;
    for (const Network& network : trial->networks) networks.push_back(&network);
  }
  return networks;
}

const Trial& least_loss(std::span<const Trial> trials) {
  return *std::ranges::min_element(trials, {}, &Trial::loss);
}

const Trial& smallest_sufficient(std::span<const Trial> trials) {
  const Trial& best = least_loss(trials);
  return *std::ranges::min_element(trials, {}, [&](const Trial& trial) {
    // A narrow layer can have fewer parameters than a linear model, which is still the simpler.
    return std::tuple(measurably_worse(trial, best), trial.units() > 0, trial.parameters(),
                      trial.loss);
  });
}

std::vector<CurvePoint> curve_of(std::span<const Trial> trials, const Trial& chosen) {
  std::map<size_t, const Trial*> by_size;
  for (const Trial& trial : trials) {
    if (!std::isfinite(trial.loss + trial.error)) continue;
    const Trial*& best = by_size[trial.parameters()];
    if (best == nullptr || trial.loss < best->loss) best = &trial;
  }
  std::vector<CurvePoint> curve;
  for (const auto& [parameters, trial] : by_size) {
    curve.push_back({trial->shape().hidden_sizes(), parameters, trial->error});
    if (parameters < chosen.parameters())
      curve.back().network = trial->sharpened(trial->networks[0]);
  }
  return curve;
}

}  // namespace growmlp::automatic
