#pragma once

#include "methods/auto/split.hpp"
#include "methods/auto/trainer.hpp"
#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

/// Trains and judges trials, all the folds of several in one batch. It decides how, not which.
class Workshop {
 public:
  Workshop(Trainer& trainer, const Schema& schema, const Sample& sample);

  const Split& split() const { return split_; }

  /// Untrained trials of these layers, one for each strength of decay.
  std::vector<Trial> start(const std::vector<Layer>& hidden, bool shortcuts,
                           std::span<const double> strengths) const;
  /// Another workshop's trial, on this one's folds.
  Trial adopt(Trial trial) const;
  /// Brings the last hidden layer to this many units, trains, and judges.
  void advance(std::vector<Trial>& trials, size_t units);
  /// Judges a network that was trained elsewhere, on a plain fold.
  Trial judged(Learner learner, double strength);

 private:
  bool classifies() const { return schema_.task == Task::classify; }
  Penalties penalties(const Trial& trial, const Fold& fold) const;
  void add_units(std::vector<Learner>& lineages, size_t units, double noise);
  std::vector<Learner> as_classifiers(std::span<const Learner> lineages) const;

  Trainer& trainer_;
  const Schema& schema_;
  Split split_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  std::vector<Fold> folds_;
  std::vector<Fold> plain_folds_;
};

}  // namespace growmlp::automatic
