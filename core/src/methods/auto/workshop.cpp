#include "methods/auto/workshop.hpp"

#include <algorithm>

#include "methods/auto/judging.hpp"
#include "optim/learners.hpp"

namespace growmlp::automatic {
namespace {

/// Up to this width, a regression's new unit is the winner of a few trained candidates.
constexpr size_t kContested = 4;
constexpr size_t kRivals = 3;
// Evaluations for each width, and for a second layer.
constexpr size_t kEvaluations = 125;
constexpr size_t kDeepEvaluations = 400;
constexpr size_t kBeforeCrossEntropy = 25;
/// Output weights need less restraint than the hidden ones, which set how sharply a unit bends.
constexpr double kRidgeShare = 0.5;

}  // namespace

Workshop::Workshop(Trainer& trainer, const Schema& schema, const Sample& sample)
    : trainer_(trainer),
      schema_(schema),
      split_(split_rows(trainer.method(), trainer.job(), schema, sample)),
      engine_(trainer.job().backend.load(split_.rows, nullptr)),
      bench_{split_.rows, *engine_, trainer.job().threads()} {
  for (const std::uint32_t parts : split_.folds) {
    folds_.push_back(centred_fold(split_.rows, schema.task, parts));
    plain_folds_.push_back(plain_fold(split_.rows, parts));
  }
}

std::vector<Trial> Workshop::start(const std::vector<Layer>& hidden, bool shortcuts,
                                   std::span<const double> strengths) const {
  std::vector<Layer> layers = hidden;
  layers.push_back({split_.rows.targets(), Activation::linear, false, shortcuts});
  const Network network(Architecture(split_.rows.inputs(), layers));
  std::vector<Trial> trials;
  for (const double strength : strengths) {
    trials.push_back({.lineages = {}, .strength = strength});
    for (const Fold& fold : folds_) trials.back().lineages.push_back({network, &fold});
  }
  return trials;
}

Trial Workshop::adopt(Trial trial) const {
  trial.lineages.resize(folds_.size(), trial.lineages[0]);
  for (size_t f = 0; f < folds_.size(); ++f) trial.lineages[f].fold = &folds_[f];
  return trial;
}

/// A normal prior on the weights is a decay of the noise's variance over the row count. So a
/// regression's decay follows its held-out loss down, as far as the data allows.
Penalties Workshop::penalties(const Trial& trial, const Fold& fold) const {
  const double penalty = trial.strength * trial.noise / fold.training_weight;
  return {std::max(penalty * (trial.shape().hidden().empty() ? 1 : kRidgeShare), kLeastRidge),
          penalty};
}

void Workshop::advance(std::vector<Trial>& trials, size_t units) {
  std::vector<Learner> lineages;
  for (const Trial& trial : trials) {
    for (const Learner& lineage : trial.lineages)
      lineages.push_back({lineage.network, lineage.fold, penalties(trial, *lineage.fold)});
  }
  const double noise = least_loss(trials).noise;
  const bool deep = lineages[0].network.shape.hidden().size() > 1;
  if (units > 0) add_units(lineages, units, noise);
  const Objective objective = objective_for(lineages[0].network.shape);
  // A classifier that cannot be solved for goes straight to cross-entropy.
  if (objective == Objective::criterion || !classifies()) {
    trainer_.train(bench_, lineages, objective,
                   classifies() ? kBeforeCrossEntropy
                   : deep       ? kDeepEvaluations
                                : kEvaluations,
                   noise);
  }
  std::vector<Learner> classifiers;
  if (classifies()) {
    classifiers = as_classifiers(lineages);
    trainer_.train(bench_, classifiers, Objective::cross_entropy,
                   deep ? kDeepEvaluations : kEvaluations, noise);
  }
  for (size_t t = 0; t < trials.size(); ++t) {
    const auto own = [&](std::span<const Learner> all) {
      return all.subspan(t * folds_.size(), folds_.size());
    };
    std::ranges::copy(own(lineages), trials[t].lineages.begin());
    judge(*engine_, split_.rows, schema_, trials[t], own(classifies() ? classifiers : lineages));
  }
}

Trial Workshop::judged(Learner learner, double strength) {
  learner.fold = plain_folds_.data();
  Trial trial{{std::move(learner)}, strength};
  judge(*engine_, split_.rows, schema_, trial, trial.lineages);
  return trial;
}

void Workshop::add_units(std::vector<Learner>& lineages, size_t units, double noise) {
  const auto width = [&] { return lineages[0].network.shape.hidden().back().units; };
  const size_t rivals = !classifies() && units <= kContested && units == width() + 1 ? kRivals : 1;
  while (width() < units && !(trainer_.out_of_time() && width() > 0)) {
    lineages = add_best_units(bench_, lineages, {.count = 24}, rivals,
                              Random(trainer_.job().options.seed).fork("candidates"));
  }
  if (rivals == 1 || width() < units) return;
  trainer_.train(bench_, lineages, Objective::criterion, 20, noise);
  lineages = best_of_each(std::move(lineages), rivals);
}

/// Least squares is a poor last word for classes, so a classifier is judged once it has been
/// trained on cross-entropy, from logits that stretch its class scores.
std::vector<Learner> Workshop::as_classifiers(std::span<const Learner> lineages) const {
  constexpr double kStretch = 5;
  std::vector<Learner> classifiers;
  for (const Learner& lineage : lineages) {
    Network network = decoded(lineage);
    for (size_t c = 0; c < split_.rows.targets(); ++c) {
      const std::span<double> unit = network.unit(network.shape.hidden().size(), c);
      unit[0] -= 0.5;
      for (double& weight : unit) weight *= kStretch;
    }
    classifiers.push_back(
        {std::move(network), &plain_folds_[lineage.fold - folds_.data()], lineage.penalties});
  }
  return classifiers;
}

}  // namespace growmlp::automatic
