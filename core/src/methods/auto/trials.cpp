#include "methods/auto/trials.hpp"

#include <algorithm>

#include "engine/row_view.hpp"

namespace growmlp::automatic {

Network with_outputs_scaled(Network network, double factor) {
  for (double& weight : std::span(network.weights).subspan(network.shape.output().offset))
    weight *= factor;
  return network;
}

Objective objective_for(const Architecture& shape) {
  constexpr size_t kMostSolved = 600;
  return shape.output().reads() <= kMostSolved ? Objective::criterion : Objective::squared_error;
}

TrialTrainer::TrialTrainer(Session& session, const Schema& schema, const Split& split,
                           size_t most_folds)
    : session_(session),
      settings_(session.settings().growth),
      schema_(schema),
      rows_(in_memory(JoinedRows(schema, split.parts))),
      held_out_(schema, rows_, most_folds, split.in_time),
      engine_(session.job().backend.load(rows_, nullptr)),
      bench_{rows_, *engine_, session.job().threads()} {
  for (const std::uint32_t parts : std::span(split.folds).first(most_folds)) {
    centred_folds_.push_back(centred_fold(rows_, schema.task, parts));
    plain_folds_.push_back(plain_fold(rows_, parts));
  }
}

std::vector<Trial> TrialTrainer::start(const std::vector<Layer>& hidden, bool shortcuts,
                                       std::span<const double> decays, size_t folds) const {
  std::vector<Layer> layers = hidden;
  layers.push_back({rows_.targets(), Activation::linear, false, shortcuts});
  const Network network(Architecture(rows_.inputs(), layers));
  std::vector<Trial> trials;
  for (const double decay : decays) {
    trials.push_back({.learners = {}, .decay = decay});
    for (size_t f = 0; f < folds; ++f)
      trials.back().learners.push_back({network, &centred_folds_[f]});
  }
  return trials;
}

/// A normal prior on the weights is a decay of the noise's variance over the row count. So a
/// regression's decay follows its held-out loss down, as far as the data allows.
Penalties TrialTrainer::penalties(const Trial& trial, const Fold& fold) const {
  const double share = trial.shape().hidden().empty()   ? 1
                       : is_smooth_stack(trial.shape()) ? settings_.smooth_ridge_share
                                                        : settings_.ridge_share;
  const double penalty = trial.decay * trial.noise / fold.training_weight;
  return {std::max(penalty * share, kLeastRidge), penalty};
}

void TrialTrainer::advance(std::vector<Trial>& trials, size_t units) {
  std::vector<Learner> learners;
  for (const Trial& trial : trials) {
    for (const Learner& learner : trial.learners)
      learners.push_back({learner.network, learner.fold, penalties(trial, *learner.fold)});
  }
  const bool classifies = session_.classifies();
  const double noise = std::ranges::min_element(trials, {}, &Trial::loss)->noise;
  const size_t evaluations = is_smooth_stack(trials[0].shape())      ? settings_.smooth_steps
                             : trials[0].shape().hidden().size() > 1 ? settings_.deep_evaluations
                                                                     : settings_.evaluations;
  if (units > 0) add_units(learners, units, noise);
  const Objective objective = objective_for(learners[0].network.shape);
  // A classifier that cannot be solved for goes straight to cross-entropy.
  if (objective == Objective::criterion || !classifies) {
    session_.train(bench_, learners, objective,
                   classifies ? settings_.criterion_evaluations : evaluations, noise);
  }
  std::vector<Learner> classifiers;
  if (classifies) {
    classifiers = as_classifiers(learners);
    session_.train(bench_, classifiers, Objective::cross_entropy, evaluations, noise);
  }
  const size_t folds = trials[0].learners.size();
  for (size_t t = 0; t < trials.size(); ++t) {
    const auto own = [&](std::span<const Learner> all) { return all.subspan(t * folds, folds); };
    std::ranges::copy(own(learners), trials[t].learners.begin());
    evaluate(trials[t], own(classifies ? classifiers : learners));
  }
}

void TrialTrainer::add_units(std::vector<Learner>& learners, size_t units, double noise) {
  const auto width = [&] { return learners[0].network.shape.hidden().back().units; };
  const bool contested =
      !session_.classifies() && units <= settings_.narrow && units == width() + 1;
  const size_t rivals = contested ? settings_.rivals : 1;
  while (width() < units && !(session_.out_of_time() && width() > 0)) {
    learners = add_best_units(bench_, learners, {.count = settings_.candidates}, rivals,
                              session_.random("candidates"));
  }
  if (!contested || width() < units) return;
  session_.train(bench_, learners, Objective::criterion, settings_.rival_evaluations, noise);
  learners = best_of_each(std::move(learners), rivals);
}

/// Least squares classifies poorly, so a classifier is evaluated once it has been trained on
/// cross-entropy, from logits that stretch its class scores.
std::vector<Learner> TrialTrainer::as_classifiers(std::span<const Learner> learners) const {
  constexpr double kStretch = 5;
  std::vector<Learner> classifiers;
  for (const Learner& learner : learners) {
    Network network = decoded(learner);
    for (size_t c = 0; c < rows_.targets(); ++c) {
      const std::span<double> unit = network.unit(network.shape.hidden().size(), c);
      unit[0] -= 0.5;
      for (double& weight : unit) weight *= kStretch;
    }
    classifiers.push_back({std::move(network), &plain_folds_[learner.fold - centred_folds_.data()],
                           learner.penalties});
  }
  return classifiers;
}

Engine& TrialTrainer::held_out_engine(size_t fold) {
  Loaded& own = held_out_folds_[fold];
  if (!own.engine) {
    own.rows = std::make_unique<RowRange>(rows_, held_out_.start(fold), held_out_.start(fold + 1));
    own.engine = session_.job().backend.load(*own.rows, nullptr);
  }
  return *own.engine;
}

void TrialTrainer::evaluate(Trial& trial, std::span<const Learner> learners) {
  const size_t width = rows_.targets();
  std::vector<double> outputs;
  trial.networks.clear();
  for (size_t f = 0; f < learners.size(); ++f) {
    const Network& network = trial.networks.emplace_back(decoded(learners[f]));
    const std::vector<double> own =
        held_out_engine(f).forward(network, network.shape.hidden().size());
    outputs.insert(outputs.end(), own.begin(), own.end());
  }
  trial.held_out = held_out_.evaluate(outputs);
  for (Network& network : trial.networks)
    network = with_outputs_scaled(network, trial.held_out.inverse_temperature);
  const auto loss_on_all = [](const Learner& learner) {
    return learner.losses.failed() ? INFINITY
                                   : learner.losses.training * learner.fold->training_weight +
                                         learner.losses.held_out * learner.fold->held_out_weight;
  };
  trial.best_fold = std::ranges::min_element(learners, {}, loss_on_all) - learners.begin();
  if (!session_.classifies())
    trial.noise = std::min(trial.loss() / static_cast<double>(width), 1.0);
}

}  // namespace growmlp::automatic
