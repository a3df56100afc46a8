#include "growth/trials.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace growmlp {
namespace {

/// A loss this close to the best is not worth a larger network, however sure the difference.
constexpr double kNegligible = 0.005;

/// Worse by more than one standard error of the row-by-row differences.
bool measurably_worse(const Trial& trial, const Trial& best) {
  const double excess = trial.mean_loss() - best.mean_loss();
  if (!std::isfinite(excess)) return true;
  if (excess <= kNegligible * best.mean_loss()) return false;
  double scatter = 0;
  for (size_t row = 0; row < best.row_losses.size(); ++row) {
    scatter += std::pow(trial.row_losses[row] - best.row_losses[row] - excess, 2);
  }
  return excess > std::sqrt(scatter) / static_cast<double>(best.row_losses.size());
}

}  // namespace

double Trial::mean_loss() const {
  const double sum = std::accumulate(row_losses.begin(), row_losses.end(), 0.0);
  if (!std::isfinite(sum)) return INFINITY;
  return row_losses.empty() ? 0 : sum / static_cast<double>(row_losses.size());
}

double row_loss(Task task, std::span<const double> outputs, std::span<const double> targets) {
  double loss = 0;
  if (task == Task::regress) {
    for (size_t c = 0; c < outputs.size(); ++c) loss += std::pow(outputs[c] - targets[c], 2);
    return loss;
  }
  const bool binary = outputs.size() == 1;
  const double top = binary ? std::max(outputs[0], 0.0) : std::ranges::max(outputs);
  double total = binary ? std::exp(-top) : 0;
  for (size_t c = 0; c < outputs.size(); ++c) {
    total += std::exp(outputs[c] - top);
    loss -= targets[c] * outputs[c];
  }
  return loss + top + std::log(total);
}

const Trial& smallest_sufficient(std::span<const Trial> trials) {
  const Trial& best = *std::ranges::min_element(trials, {}, &Trial::mean_loss);
  return *std::ranges::min_element(trials, {}, [&](const Trial& trial) {
    return std::tuple(measurably_worse(trial, best), trial.units, trial.mean_loss());
  });
}

}  // namespace growmlp
