#pragma once

#include "methods/auto/race/growth_trainer.hpp"

namespace growmlp::automatic {

/// Which networks the paper's growth tries on one encoding of the table: a constant, a linear
/// model, and a layer that widens. docs/default-fit.md gives the reasons.
class Growth {
 public:
  /// Tries the constant and the linear model.
  Growth(const Context& context, std::shared_ptr<const Schema> schema, const Split& split,
         size_t most_folds, const Deadline& deadline);

  const Schema& schema() const { return trainer_.schema(); }
  /// Those within the user's limits.
  std::span<const Candidate> tried() const { return tried_; }
  const Candidate& constant() const { return tried_[0]; }
  const Candidate& linear() const { return linear_; }
  const Candidate& best() const;
  /// The smallest that is not measurably worse than the best.
  const Candidate& choice() const;
  /// The few best that have hidden units.
  std::vector<const Candidate*> leaders() const;
  /// Whether the best fits to within rounding, so that nothing could improve on it.
  bool is_exact() const;
  /// Whether the linear model misses by less than minibatch training could resolve.
  bool is_straight() const { return linear_.loss() < settings_.precise; }
  /// Which of the user's limits ended the growth, if any did.
  std::optional<StopReason> limit() const { return limit_; }

  /// Whether a candidate loses to a rival by enough to give up its simplicity.
  bool measurably_worse(const Candidate& candidate, const Evaluation& rival,
                        double negligible) const;
  /// The constant or the linear model again, on more folds.
  Candidate on_folds(const Candidate& candidate, size_t folds, const Deadline& deadline);

  /// Grows the few units that tell one encoding from another.
  void grow_narrow(const Deadline& deadline);
  /// Grows on while that helps, and while it may yet come below the rival's loss.
  void grow_wide(double rival_loss, const Deadline& deadline);
  /// For a small regression with little noise: three narrow layers, which interpolate a smooth law
  /// better than one wide one does.
  void try_smooth_stack(double rival_loss, const Deadline& deadline);

 private:
  /// One hidden layer as it widens, at a few decays, weakest first.
  struct Front {
    std::vector<Candidate> candidates;
    /// Where its candidates start among all.
    size_t first = 0;
  };

  Layer hidden_layer() const;
  bool affordable(const Architecture& shape) const;
  size_t affordable_width(const Candidate& candidate, size_t wanted) const;
  const Candidate& smallest_sufficient(std::span<const Candidate> candidates) const;
  void advance(std::vector<Candidate>& candidates, size_t units, const Deadline& deadline);
  Front start_front(bool shortcuts) const;
  bool may_overtake(const Front& front, double rival_loss) const;
  std::optional<StopReason> widen(Front& front, size_t most_units, double rival_loss,
                                  const Deadline& deadline);
  void deepen(size_t width, const Deadline& deadline);

  const Context& context_;
  const GrowthSettings& settings_;
  GrowthTrainer trainer_;
  size_t folds_;
  size_t unit_limit_;
  double linear_errors_;
  std::vector<Candidate> tried_;
  Candidate linear_;
  Front plain_;
  std::optional<StopReason> limit_;
};

}  // namespace growmlp::automatic
