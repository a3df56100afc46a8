#pragma once

#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

/// Which networks the paper's growth tries on one encoding of the table: a constant, a linear
/// model, and a layer that widens. docs/default-fit.md gives the reasons.
class Growth {
 public:
  /// Tries the constant and the linear model. The schema must outlive it.
  Growth(Session& session, const Schema& schema, const Split& split, size_t most_folds);

  const Schema& schema() const { return trainer_.schema(); }
  /// Those within the user's limits.
  std::span<const Trial> trials() const { return trials_; }
  const Trial& constant() const { return trials_[0]; }
  const Trial& linear() const { return linear_; }
  const Trial& best() const;
  /// The smallest that is not measurably worse than the best.
  const Trial& choice() const;
  /// The few best that have hidden units.
  std::vector<const Trial*> leaders() const;
  /// Which of the user's limits ended the growth, if any did.
  std::optional<StopReason> limit() const { return limit_; }

  /// Whether a trial loses to a rival by enough to give up its simplicity.
  bool measurably_worse(const Trial& trial, const Evaluation& rival, double negligible) const;
  /// The constant or the linear model again, on more folds.
  Trial on_folds(const Trial& trial, size_t folds);

  /// Grows the few units that tell one encoding from another.
  void grow_narrow();
  /// Grows on while that helps, and while it may yet come below the rival's loss.
  void grow_wide(double rival_loss);
  /// For a small regression with little noise: three narrow layers, which interpolate a smooth law
  /// better than one wide one does.
  void try_smooth_stack(double rival_loss);

 private:
  /// One hidden layer as it widens, at a few decays, weakest first.
  struct Front {
    std::vector<Trial> trials;
    /// Where its trials start among all.
    size_t first = 0;
  };

  Layer hidden_layer() const;
  bool affordable(const Architecture& shape) const;
  size_t affordable_width(const Trial& trial, size_t wanted) const;
  const Trial& smallest_sufficient(std::span<const Trial> trials) const;
  void advance(std::vector<Trial>& trials, size_t units);
  Front start_front(bool shortcuts) const;
  bool may_overtake(const Front& front, double rival_loss) const;
  std::optional<StopReason> widen(Front& front, size_t most_units, double rival_loss);
  void deepen(size_t width);

  Session& session_;
  const GrowthSettings& settings_;
  TrialTrainer trainer_;
  size_t folds_;
  size_t unit_limit_;
  std::vector<Trial> trials_;
  Trial linear_;
  Front plain_;
  std::optional<StopReason> limit_;
};

/// Below this, a loss of standardised targets is rounding and the least ridge.
inline constexpr double kExactLoss = 1e-14;

}  // namespace growmlp::automatic
