#include "methods/auto/finish.hpp"

#include "engine/tile_reader.hpp"

namespace growmlp::automatic {
namespace {

/// One network on all of some rows.
class LastTraining {
 public:
  /// `decay_share` multiplies the trial's penalties.
  LastTraining(Session& session, const RowSource& rows, const Trial& trial, double decay_share)
      : session_(session),
        trial_(trial),
        engine_(session.job().backend.load(rows, nullptr)),
        bench_{rows, *engine_, session.job().threads()},
        objective_(session.classifies() ? Objective::cross_entropy : objective_for(trial.shape())),
        fold_(objective_ == Objective::criterion ? centred_fold(rows, Task::regress)
                                                 : plain_fold(rows)),
        learner_{trial.networks[trial.best_fold], &fold_} {
    const Penalties& penalties = trial.learners[0].penalties;
    learner_.penalties = {std::max(decay_share * penalties.ridge, kLeastRidge),
                          decay_share * penalties.decay};
  }

  /// Returns the loss. A training that fails leaves the network as it was.
  double train(size_t evaluations) {
    Learner learner = learner_;
    session_.train(bench_, {&learner, 1}, objective_, evaluations, trial_.noise);
    if (!learner.losses.failed()) learner_ = std::move(learner);
    return learner_.losses.training;
  }

  Network network(double inverse_temperature) const {
    if (learner_.losses.failed()) return trial_.networks[trial_.best_fold];
    return with_outputs_scaled(decoded(learner_), inverse_temperature);
  }

 private:
  Session& session_;
  const Trial& trial_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  Objective objective_;
  Fold fold_;
  Learner learner_;
};

}  // namespace

Network finish_on_split(Session& session, const Schema& schema, const Trial& trial,
                        const Split& split, const std::optional<TaughtRows>& taught) {
  const GrowthSettings& settings = session.settings().growth;
  MemoryRows rows = in_memory(JoinedRows(schema, split.final_rows()));
  const auto real = static_cast<double>(rows.rows());
  if (taught) {
    const double weight = settings.taught_weight * real / static_cast<double>(taught->table.rows());
    const double* answer = taught->answers.data();
    for_each_row(TableRows(schema, taught->table, TableRows::Targets::zero), [&](auto inputs,
                                                                                 auto targets,
                                                                                 double, size_t) {
      rows.add(inputs, {std::exchange(answer, answer + targets.size()), targets.size()}, weight);
    });
  }
  // A trial may have seen only some of the rows.
  const double seen =
      trial.learners[0].fold->training_weight + trial.learners[0].fold->held_out_weight;
  LastTraining last(session, rows, trial,
                    std::min(1.0, seen / real) * (taught ? settings.taught_decay : 1));
  last.train(settings.last_evaluations);
  return last.network(taught ? 1 : trial.held_out.inverse_temperature);
}

Network finish_on_table(Session& session, const Schema& schema, const Trial& trial) {
  // In rounds, each a step of the checkpoint, until one gains little.
  constexpr size_t kRoundEvaluations = 24;
  constexpr size_t kMostRounds = 3;
  constexpr double kLeastGain = 0.02;
  // Even one pass could take long.
  if (session.out_of_time()) return trial.networks[trial.best_fold];
  const Table& table = session.job().table;
  const AutomaticMethod& method = session.method();
  const TableRows rows(schema, table, TableRows::Targets::read,
                       weighting_of(schema, {table}, method.weights, method.balanced));
  LastTraining last(session, rows, trial,
                    trial.learners[0].fold->training_weight / static_cast<double>(rows.rows()));
  double before = trial.loss();
  for (size_t round = 0; round < kMostRounds && !session.out_of_time(); ++round) {
    const double loss = last.train(kRoundEvaluations);
    if (!(loss < (1 - kLeastGain) * before)) break;
    before = loss;
  }
  return last.network(trial.held_out.inverse_temperature);
}

}  // namespace growmlp::automatic
