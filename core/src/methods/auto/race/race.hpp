#pragma once

#include "methods/auto/candidate.hpp"
#include "methods/auto/screen/screen.hpp"

namespace growmlp::automatic {

struct RaceResult {
  /// The candidates that could be the result as they are, each with the loss that is expected of
  /// it.
  std::vector<Candidate> shortlist{};
  /// False if no student could improve on the shortlist.
  bool needs_students = true;

  /// The blend's members, and how it does out of fold.
  std::vector<Candidate> blend{};
  Evaluation held_out{};
  /// False if growth worked alone. The blend is then its best network, judged on growth's split.
  bool ran_recipes = false;

  /// Of the two baselines.
  Evaluation linear{};
  Evaluation constant{};
  /// The same on the rows that judged growth's choice, to report beside that.
  Evaluation grown_linear = linear;
  Evaluation grown_constant = constant;
  std::vector<Importance> importances{};
  /// Which of the user's limits ended growth, if any did.
  std::optional<StopReason> growth_limit{};

  const Split& split(const Plan& plan) const {
    return ran_recipes ? plan.split : plan.growth_split;
  }
};

/// Grows networks, trains recipes and boosts trees on the plan's folds, and blends the best of
/// them. It gives the encodings back any columns that its residuals show to be missed.
RaceResult race(const Context& context, Screened& screened, const Deadline& deadline);

/// What a validation at random would have promised, from the linear model and one network on one
/// fold. Empty if the plan's validation is that.
std::optional<double> shuffled_error(const Context& context, const Plan& plan,
                                     const Screened& screened, const RaceResult& raced,
                                     const Deadline& deadline);

}  // namespace growmlp::automatic
