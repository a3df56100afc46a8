#pragma once

#include "growmlp/model.hpp"
#include "growmlp/training.hpp"

namespace growmlp::automatic {

/// One architecture and decay on every fold, and how it did on the held-out rows.
struct Trial {
  /// As the criterion left them, to grow from.
  std::vector<Learner> lineages;
  /// The multiple of the noise that gave their decay.
  double strength = 0;
  /// One for each fold, the best first, with outputs as the rows have them, or logits.
  std::vector<Network> networks{};
  /// The multiple of the logits that gives held-out rows the best probabilities.
  double sharpness = 1;
  /// Times the rows' weights. The same rows, in the same order, for every trial.
  std::vector<double> row_losses{};
  /// Their weighted mean. Infinite if a fold failed.
  double loss = 0;
  /// For regression, the share of a target's variance that is left. For classes, 1.
  double noise = 1;
  /// A rival whose sum of row losses is lower by no more than this does not displace it.
  double slack = 0;
  /// As users measure them.
  double error = 0;
  std::optional<double> log_loss{};

  const Architecture& shape() const { return lineages[0].network.shape; }
  size_t parameters() const { return shape().parameter_count(); }
  size_t units() const { return shape().output().first_signal - shape().inputs(); }
  Network sharpened(Network network) const;
};

/// Below this, a loss of standardised targets is rounding and the least ridge.
inline constexpr double kExactLoss = 1e-14;

const Trial& least_loss(std::span<const Trial> trials);
/// The best trial of the smallest size that is not measurably worse than the best of all.
const Trial& smallest_sufficient(std::span<const Trial> trials);

/// The fold networks of the few best trials.
std::vector<const Network*> best_networks(std::span<const Trial> trials);

/// The best trial of each size, with the networks that are smaller than the chosen one.
std::vector<CurvePoint> curve_of(std::span<const Trial> trials, const Trial& chosen);

}  // namespace growmlp::automatic
