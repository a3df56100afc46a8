#include "methods/auto/finish.hpp"

#include "methods/auto/teaching.hpp"

namespace growmlp::automatic {
namespace {

constexpr size_t kLastEvaluations = 250;
// Made-up rows: at most this many for each real one, in all, and numbers in them. They take over
// most of the decay's work.
constexpr size_t kTaughtPerRow = 8;
constexpr size_t kMostTaughtRows = 16000;
constexpr size_t kMostTaughtNumbers = 2'000'000;
constexpr double kTaughtDecay = 0.3;
// A large table is trained on in rounds, each a step of the checkpoint, until one gains little.
constexpr size_t kRoundEvaluations = 24;
constexpr size_t kMostRounds = 3;
constexpr double kLeastRoundGain = 0.02;

Penalties scaled(Penalties penalties, double factor) {
  return {std::max(factor * penalties.ridge, kLeastRidge), factor * penalties.decay};
}

/// One network on all of some rows.
class LastTraining {
 public:
  LastTraining(Trainer& trainer, const RowSource& rows, const Trial& trial, Penalties penalties)
      : trainer_(trainer),
        trial_(trial),
        engine_(trainer.job().backend.load(rows, nullptr)),
        bench_{rows, *engine_, trainer.job().threads()},
        objective_(trainer.job().schema.task == Task::classify ? Objective::cross_entropy
                                                               : objective_for(trial.shape())),
        fold_(objective_ == Objective::criterion ? centred_fold(rows, Task::regress)
                                                 : plain_fold(rows)),
        learner_{trial.networks[0], &fold_, penalties} {}

  /// Returns the loss. A training that fails leaves the network as it was.
  double train(size_t evaluations) {
    Learner learner = learner_;
    trainer_.train(bench_, {&learner, 1}, objective_, evaluations, trial_.noise);
    if (!learner.losses.failed()) learner_ = std::move(learner);
    return learner_.losses.training;
  }

  Network network() const {
    return trial_.sharpened(learner_.losses.failed() ? trial_.networks[0] : decoded(learner_));
  }

 private:
  Trainer& trainer_;
  const Trial& trial_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  Objective objective_;
  Fold fold_;
  Learner learner_;
};

}  // namespace

Network finish_in_memory(Trainer& trainer, const Trial& trial, const Split& split,
                         std::span<const Network* const> teachers) {
  MemoryRows rows = final_rows(split);
  const size_t made_up = std::min({kTaughtPerRow * rows.rows(), kMostTaughtRows,
                                   kMostTaughtNumbers / (rows.inputs() + rows.targets())});
  const bool taught = made_up >= rows.rows() && trial.units() > 0 && trial.noise > kNoiseless &&
                      !trainer.out_of_time();
  if (taught) add_taught_rows(trainer.job(), teachers, made_up, rows);
  LastTraining last(trainer, rows, trial,
                    scaled(trial.lineages[0].penalties, taught ? kTaughtDecay : 1));
  last.train(kLastEvaluations);
  return last.network();
}

Network finish_in_passes(Trainer& trainer, const Schema& schema, const Trial& trial) {
  const Table& table = trainer.job().table;
  const TableRows rows(schema, table, TableRows::Targets::read,
                       weighting_of(trainer.method(), schema, {table}));
  const Learner& grown = trial.lineages[0];
  LastTraining last(
      trainer, rows, trial,
      scaled(grown.penalties, grown.fold->training_weight / static_cast<double>(rows.rows())));
  double before = trial.loss;
  for (size_t round = 0; round < kMostRounds && !trainer.out_of_time(); ++round) {
    const double loss = last.train(kRoundEvaluations);
    if (!(loss < (1 - kLeastRoundGain) * before)) break;
    before = loss;
  }
  return last.network();
}

}  // namespace growmlp::automatic
