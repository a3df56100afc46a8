#pragma once

#include "methods/auto/plan/plan.hpp"
#include "methods/auto/training/predictor.hpp"
#include "methods/auto/training/recipes.hpp"

namespace growmlp::automatic {

/// Trains the recipes fold by fold, as one population, and drops those that fall behind.
class RecipeRace {
 public:
  /// The context and the plan must outlive it.
  RecipeRace(const Context& context, std::shared_ptr<const Schema> schema, const Plan& plan,
             bool hidden_layers);

  const HeldOutRows& held_out() const { return held_out_; }

  /// Returns those that dropped out too, with the folds that they ran.
  std::vector<Candidate> run(const Deadline& deadline);
  /// One recipe, on every fold. If there are flags, each fold reads only the inputs that have one.
  Candidate run_alone(const Recipe& recipe, const Deadline& deadline,
                      std::span<const std::vector<bool>> inputs = {});
  /// Boosted trees, on every fold. They give up once they cannot come near the rival's loss.
  Candidate run_trees(double rival_loss, const Deadline& deadline);
  /// A candidate of growth's, judged on this race's held-out rows.
  Candidate on_own_rows(const Candidate& grown);
  /// Gives each recipe that has a share of the blend more networks, trained on all rows. Trees get
  /// one more forest, if they have few or the rows are in time.
  void refit(std::span<Candidate> blend, const Deadline& deadline);

 private:
  std::vector<Candidate> run_folds(const Deadline& deadline);
  /// Where the split is only a sample: more recipes on the whole table, a window of rows at a time.
  std::vector<Candidate> run_on_table(const Deadline& deadline);
  Boosted boost_trees(std::span<const std::uint32_t> folds, size_t most_trees, double rival_loss,
                      const Deadline& deadline) const;
  bool suits(const Recipe& recipe) const;
  Candidate untrained(const Recipe& recipe) const;
  Trainee new_member(const Candidate& candidate, const Random& random, std::uint32_t parts) const;
  void add_fold(Candidate& candidate, CurvedNetwork network);
  void eliminate(std::vector<Candidate*>& running, size_t folds_run) const;

  const Context& context_;
  std::shared_ptr<const Schema> schema_;
  const Plan& plan_;
  bool hidden_layers_;
  JoinedRows rows_;
  HeldOutRows held_out_;
  TraineeMaker maker_;
  std::shared_ptr<const LogTarget> log_target_;
  std::vector<double> capped_;
  std::unique_ptr<Engine> engine_;
  /// For each fold's held-out rows.
  std::vector<Predictor> predictors_;
};

}  // namespace growmlp::automatic
