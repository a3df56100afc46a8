#pragma once

#include "methods/auto/ensemble.hpp"
#include "methods/auto/recipes.hpp"

namespace growmlp::automatic {

/// Trains the recipes fold by fold, as one population, and drops those that fall behind.
class Race {
 public:
  /// All must outlive it.
  Race(Session& session, const Schema& schema, const Split& split, size_t folds);

  const TraineeMaker& maker() const { return maker_; }
  const HeldOutRows& held_out() const { return held_out_; }
  /// Those that dropped out too, with the folds that they ran.
  std::vector<Contestant>& contestants() { return contestants_; }

  void run();
  /// A grown network or a linear model, on the folds that it has.
  Contestant evaluate(const Schema& schema, const Trial& trial);
  void enter(const Schema& schema, const Trial& trial) {
    contestants_.push_back(evaluate(schema, trial));
  }
  /// Gives the recipes with a share of the blend more networks, trained on all rows.
  void refit();
  /// For a split that is only a sample: trains more contestants on the whole table, a window of
  /// rows at a time.
  void train_on_table();

 private:
  bool suits(const Recipe& recipe) const;
  Trainee new_member(const Contestant& contestant, const Random& random, std::uint32_t parts) const;
  void add_fold(Contestant& contestant, CurvedNetwork network);
  void eliminate();

  Session& session_;
  const Schema& schema_;
  const Split& split_;
  JoinedRows rows_;
  HeldOutRows held_out_;
  TraineeMaker maker_;
  std::optional<LogTarget> log_target_;
  std::unique_ptr<Engine> engine_;
  /// For each fold's held-out rows.
  std::vector<Predictor> predictors_;
  std::vector<Contestant> contestants_;
  std::vector<size_t> running_;
  size_t folds_run_ = 0;
};

}  // namespace growmlp::automatic
