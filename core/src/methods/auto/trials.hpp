// Networks that are grown by the paper's criterion, on several folds at once.
#pragma once

#include <map>

#include "methods/auto/session.hpp"
#include "validation/held_out.hpp"
#include "validation/split.hpp"

namespace growmlp::automatic {

/// One architecture and weight decay on some folds, and how it did on the held-out rows.
struct Trial {
  /// For each fold, as the criterion left it, to grow from.
  std::vector<Learner> learners;
  /// The weight decay, as a multiple of the noise's variance over the row count.
  double decay = 0;
  /// For each fold, with outputs as the rows have them, or calibrated logits.
  std::vector<Network> networks{};
  /// The fold whose network does best on all rows.
  size_t best_fold = 0;
  Evaluation held_out{};
  /// For regression, the share of a target's variance that is left. For classes, 1.
  double noise = 1;

  const Architecture& shape() const { return learners[0].network.shape; }
  size_t parameters() const { return shape().parameter_count(); }
  size_t units() const { return shape().output().first_signal - shape().inputs(); }
  double loss() const { return held_out.loss; }
};

/// Multiplies the output layer's weights and biases, as an inverse temperature does.
Network with_outputs_scaled(Network network, double factor);

/// The criterion, unless the read-out has so many inputs that a search for it is cheaper.
Objective objective_for(const Architecture& shape);

/// Rows, and the engine that holds them.
struct Loaded {
  std::unique_ptr<RowSource> rows;
  std::unique_ptr<Engine> engine;
};

/// Trains and evaluates trials, all the folds of several in one batch. It decides how, not which.
class TrialTrainer {
 public:
  /// The schema must outlive it.
  TrialTrainer(Session& session, const Schema& schema, const Split& split, size_t most_folds);

  const Schema& schema() const { return schema_; }
  size_t rows() const { return rows_.rows(); }
  double loss_cap() const { return held_out_.loss_cap(); }

  /// Untrained trials of these hidden layers, one for each decay.
  std::vector<Trial> start(const std::vector<Layer>& hidden, bool shortcuts,
                           std::span<const double> decays, size_t folds) const;
  /// Brings the last hidden layer to this many units, trains, and evaluates.
  void advance(std::vector<Trial>& trials, size_t units);

 private:
  Penalties penalties(const Trial& trial, const Fold& fold) const;
  void add_units(std::vector<Learner>& learners, size_t units, double noise);
  std::vector<Learner> as_classifiers(std::span<const Learner> learners) const;
  Engine& held_out_engine(size_t fold);
  void evaluate(Trial& trial, std::span<const Learner> learners);

  Session& session_;
  const GrowthSettings& settings_;
  const Schema& schema_;
  MemoryRows rows_;
  HeldOutRows held_out_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  std::vector<Fold> centred_folds_;
  std::vector<Fold> plain_folds_;
  std::map<size_t, Loaded> held_out_folds_;
};

}  // namespace growmlp::automatic
