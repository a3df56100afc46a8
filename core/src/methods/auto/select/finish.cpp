#include "methods/auto/select/finish.hpp"

#include "engine/losses.hpp"
#include "engine/tile_reader.hpp"
#include "features/exposure.hpp"
#include "methods/auto/distil/transfer_set.hpp"
#include "methods/auto/race/growth_trainer.hpp"
#include "methods/auto/teacher/synthetic_rows.hpp"
#include "methods/auto/training/trainer.hpp"

namespace growmlp::automatic {
namespace {

/// One network on all of some rows.
class LastTraining {
 public:
  /// `decay_share` multiplies the candidate's penalties.
  LastTraining(const Context& context, const RowSource& rows, const Candidate& candidate,
               double decay_share)
      : context_(context),
        candidate_(candidate),
        engine_(context.job.backend.load(rows, nullptr)),
        bench_{rows, *engine_, context.job.threads()},
        objective_(loss_of(*candidate.schema).objective != Objective::squared_error ||
                           has_gaps(*candidate.schema, context.job.table)
                       ? loss_of(*candidate.schema).objective
                       : objective_for(candidate.growth.shape())),
        fold_(objective_ == Objective::criterion ? centred_fold(rows, Task::regress)
                                                 : plain_fold(rows)),
        learner_{candidate.network(), &fold_} {
    const Penalties& penalties = candidate.growth.learners[0].penalties;
    learner_.penalties = {std::max(decay_share * penalties.ridge, kLeastRidge),
                          decay_share * penalties.decay};
  }

  /// Returns the loss. A training that fails leaves the network as it was.
  double run(size_t evaluations, const Deadline& deadline) {
    Learner learner = learner_;
    train(context_, deadline, bench_, {&learner, 1},
          {objective_, evaluations, candidate_.growth.noise,
           candidate_.kind == Candidate::Kind::smooth_stack});
    if (!learner.losses.failed()) learner_ = std::move(learner);
    return learner_.losses.training;
  }

  Network network(double inverse_temperature) const {
    if (learner_.losses.failed()) return candidate_.network();
    return with_outputs_scaled(decoded(learner_), inverse_temperature);
  }

 private:
  const Context& context_;
  const Candidate& candidate_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  Objective objective_;
  Fold fold_;
  Learner learner_;
};

/// In whole passes over a table that is too large to hold.
Network finish_on_table(const Context& context, const Table& table, const Candidate& candidate,
                        const Deadline& deadline) {
  const Schema& schema = *candidate.schema;
  // In rounds, each a step of the checkpoint, until one gains little.
  constexpr size_t kRoundEvaluations = 24;
  constexpr size_t kMostRounds = 3;
  constexpr double kLeastGain = 0.02;
  // Even one pass could take long.
  if (deadline.passed()) return candidate.network();
  const AutomaticMethod& method = context.method;
  const TableRows rows(schema, table, TableRows::Targets::with_gaps,
                       weighting_of(schema, {table}, method.weights, method.balanced));
  LastTraining last(
      context, rows, candidate,
      candidate.growth.learners[0].fold->training_weight / static_cast<double>(rows.rows()));
  double before = candidate.loss();
  for (size_t round = 0; round < kMostRounds && !deadline.passed(); ++round) {
    const double loss = last.run(kRoundEvaluations, deadline);
    if (!(loss < (1 - kLeastGain) * before)) break;
    before = loss;
  }
  return last.network(candidate.held_out.inverse_temperature);
}

}  // namespace

Network trained_on_all_rows(const Context& context, const Split& split, const Candidate& candidate,
                            const Teacher* ensemble, const Deadline& deadline) {
  const Schema& schema = *candidate.schema;
  const GrowthSettings& settings = context.settings.growth;
  MemoryRows rows = in_memory(rows_with_gaps(schema, split.final_rows()));
  const auto real = static_cast<double>(rows.rows());
  const size_t count = std::min(settings.synthetic_per_row * split.rows(), settings.most_synthetic);
  const bool taught = ensemble != nullptr && candidate.kind == Candidate::Kind::grown &&
                      candidate.growth.noise > context.settings.noiseless &&
                      count >= split.rows() && !loss_of(schema).predicts_quantile() &&
                      !deadline.passed();
  if (taught) {
    const Part made =
        RowSynthesiser(schema, split.final_rows(), false)
            .make(count, context.settings.students.perturbation, context.random("taught"));
    Predictor predictor(context, {made});
    const std::vector<double> answers = as_answers(ensemble->outputs(predictor), schema);
    const double weight = settings.synthetic_weight * real / static_cast<double>(count);
    const double* answer = answers.data();
    for_each_row(TableRows(schema, made.table, TableRows::Targets::zero), [&](auto inputs,
                                                                              auto targets, double,
                                                                              size_t) {
      rows.add(inputs, {std::exchange(answer, answer + targets.size()), targets.size()}, weight);
    });
  }
  // A candidate may have seen only some of the rows.
  const double seen = candidate.growth.learners[0].fold->training_weight +
                      candidate.growth.learners[0].fold->held_out_weight;
  LastTraining last(context, rows, candidate,
                    std::min(1.0, seen / real) * (taught ? settings.synthetic_decay : 1));
  last.run(settings.last_evaluations, deadline);
  return last.network(taught ? 1 : candidate.held_out.inverse_temperature);
}

Model finish(const Context& context, const Plan& plan, const Selection& selection,
             const Teacher& teacher, const Deadline& deadline) {
  const Candidate& chosen = selection.chosen;
  Model model = chosen.model();
  if (chosen.comes_from_growth()) {
    model.network = plan.streams ? finish_on_table(context, plan.table, chosen, deadline)
                                 : trained_on_all_rows(
                                       context, plan.split, chosen,
                                       teacher.traits().is_ensemble ? &teacher : nullptr, deadline);
    if (!context.limits().admits(model)) model = chosen.model();
  }
  model.curve = selection.curve;
  return with_exposure_input(std::move(model));
}

}  // namespace growmlp::automatic
