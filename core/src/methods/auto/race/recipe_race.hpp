#pragma once

#include "methods/auto/plan/plan.hpp"
#include "methods/auto/training/predictor.hpp"
#include "methods/auto/training/recipes.hpp"

namespace growmlp::automatic {

/// Trains short recipes on the first fold, then longer ones if those fit too little, and then the
/// best few on the other folds. Each round is one population.
class RecipeRace {
 public:
  /// The context and the plan must outlive it.
  RecipeRace(const Context& context, std::shared_ptr<const Schema> schema, const Plan& plan,
             bool hidden_layers);

  const HeldOutRows& held_out() const { return held_out_; }

  /// Returns those that dropped out too, with the folds that they ran, and boosted trees.
  std::vector<Candidate> run(const Deadline& deadline);
  /// One recipe, on every fold. If there are flags, each fold reads only the inputs that have one.
  Candidate run_alone(const Recipe& recipe, const Deadline& deadline,
                      std::span<const std::vector<bool>> inputs = {});
  /// A candidate of growth's, judged on this race's held-out rows.
  Candidate on_own_rows(const Candidate& grown);
  /// Trains the blend's networks and forests further on all rows, unless their folds have seen
  /// those already.
  void refit(std::span<Candidate> blend, const Deadline& deadline);

 private:
  std::vector<Candidate> run_folds(const Deadline& deadline);
  /// Where the split is only a sample: more recipes on the whole table, a window of rows at a time.
  std::vector<Candidate> run_on_table(const Deadline& deadline);
  void run_on_folds(std::span<Candidate* const> running, size_t end, const Deadline& deadline);
  std::vector<Candidate> longer_recipes(std::span<const Candidate> first) const;
  /// On every fold. They give up once they cannot come near the rival's loss.
  Boosted boost_trees(double rival_loss, size_t threads, const std::function<bool()>& stops);
  Candidate judged_trees(Boosted boosted);
  bool suits(const Recipe& recipe) const;
  Candidate untrained(const Recipe& recipe) const;
  Trainee new_member(const Candidate& candidate, const Random& random, std::uint32_t parts) const;
  void add_fold(Candidate& candidate, CurvedNetwork network);
  std::vector<Candidate*> survivors(std::span<Candidate> all) const;

  const Context& context_;
  std::shared_ptr<const Schema> schema_;
  const Plan& plan_;
  bool hidden_layers_;
  JoinedRows rows_;
  HeldOutRows held_out_;
  TraineeMaker maker_;
  std::shared_ptr<const LogTarget> log_target_;
  std::vector<double> capped_;
  std::optional<BinnedRows> binned_;
  std::unique_ptr<Engine> engine_;
  /// For each fold's held-out rows.
  std::vector<Predictor> predictors_;
};

}  // namespace growmlp::automatic
