// Networks that are grown by the paper's criterion, on several folds at once.
#pragma once

#include "methods/auto/training/predictor.hpp"

namespace growmlp::automatic {

/// The criterion, unless the read-out has so many inputs that a search for it is cheaper.
Objective objective_for(const Architecture& shape);

/// Trains and evaluates candidates, all the folds of several in one batch. It decides how, not
/// which.
class GrowthTrainer {
 public:
  GrowthTrainer(const Context& context, std::shared_ptr<const Schema> schema, const Split& split,
                size_t most_folds);

  const Schema& schema() const { return *schema_; }
  size_t rows() const { return rows_.rows(); }
  /// Whether the criterion is the loss itself, and not only a way to place units.
  bool suits_criterion() const {
    return loss_of(*schema_).objective == Objective::squared_error && !with_gaps_.rows;
  }
  double loss_cap() const { return held_out_.loss_cap(); }

  /// Untrained candidates of these hidden layers, one for each decay.
  std::vector<Candidate> start(Candidate::Kind kind, const std::vector<Layer>& hidden,
                               bool shortcuts, std::span<const double> decays, size_t folds) const;
  /// Brings the last hidden layer to this many units, trains, and evaluates.
  void advance(std::vector<Candidate>& candidates, size_t units, const Deadline& deadline);

 private:
  Penalties penalties(const Candidate& candidate, const Fold& fold) const;
  void add_units(std::vector<Learner>& learners, size_t units, double noise,
                 const Deadline& deadline);
  std::vector<Learner> started_for_loss(std::span<const Learner> learners) const;
  Engine& held_out_engine(size_t fold);
  void evaluate(Candidate& candidate, std::span<const Learner> learners);

  const Context& context_;
  const GrowthSettings& settings_;
  std::shared_ptr<const Schema> schema_;
  MemoryRows rows_;
  HeldOutRows held_out_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  /// Empty unless a target is missing somewhere. The criterion sees its average there.
  Loaded with_gaps_;
  std::shared_ptr<std::vector<Fold>> centred_folds_ = std::make_shared<std::vector<Fold>>();
  std::vector<Fold> plain_folds_;
  std::map<size_t, Loaded> held_out_folds_;
};

}  // namespace growmlp::automatic
