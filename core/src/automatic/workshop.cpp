#include "automatic/workshop.hpp"

#include <algorithm>

#include "automatic/judging.hpp"
#include "automatic/teaching.hpp"
#include "search/population.hpp"

namespace growmlp::automatic {
namespace {

/// Up to this width, a regression's new unit is the winner of a few trained candidates.
constexpr size_t kNarrow = 4;
constexpr size_t kRivals = 3;
// Evaluations for each width, for a second layer, and for the last training.
constexpr size_t kEvaluations = 125;
constexpr size_t kDeepEvaluations = 400;
constexpr size_t kLastEvaluations = 250;
constexpr size_t kBeforeCrossEntropy = 25;
/// Output weights need less restraint than the hidden ones, which set how sharply a unit bends.
constexpr double kRidgeShare = 0.5;
// Made-up rows: at most this many for each real one, and in all. They take over most of the decay's
// work.
constexpr size_t kTaughtPerRow = 8;
constexpr size_t kMostTaughtRows = 16000;
constexpr double kTaughtDecay = 0.3;
/// BFGS converges further than L-BFGS, but its step costs the square of the weight count.
constexpr size_t kMostBfgsWeights = 400;
// By the share of a target's variance that is left: under the first, float32 and its ridge hold a
// fit back; under the second, Levenberg-Marquardt is worth its cost.
constexpr double kLowNoise = 0.02;
constexpr double kNoiseless = 1e-3;
constexpr size_t kMostMarquardtWeights = 1000;
constexpr size_t kMostMarquardtWork = 1'000'000'000;

}  // namespace

Workshop::Workshop(const Job& job, const Schema& schema, Split split, const Deadline& deadline)
    : job_(job),
      schema_(schema),
      split_(std::move(split)),
      deadline_(deadline),
      engine_(job.backend.load(split_.rows, nullptr)),
      bench_{split_.rows, *engine_, job.threads()} {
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
    trials.push_back(
        {.lineages = {}, .strength = strength, .loss = static_cast<double>(split_.rows.targets())});
    for (const Fold& fold : folds_) trials.back().lineages.push_back({network, &fold});
  }
  return trials;
}

/// A normal prior on the weights is a decay of the noise's variance over the row count. So a
/// regression's decay follows its held-out loss down, as far as the data allows.
Penalties Workshop::penalties(const Trial& trial, const Fold& fold) const {
  const double noise =
      classifies() ? 1 : std::min(trial.loss / static_cast<double>(split_.rows.targets()), 1.0);
  const double penalty = trial.strength * noise / fold.training_weight;
  return {std::max(penalty * (trial.shape().hidden().empty() ? 1 : kRidgeShare), kLeastRidge),
          penalty};
}

void Workshop::advance(std::vector<Trial>& trials, size_t units) {
  std::vector<Learner> lineages;
  for (const Trial& trial : trials) {
    for (const Learner& lineage : trial.lineages)
      lineages.push_back({lineage.network, lineage.fold, penalties(trial, *lineage.fold)});
  }
  const double noise =
      classifies() ? 1 : least_loss(trials).loss / static_cast<double>(split_.rows.targets());
  const bool deep = lineages[0].network.shape.hidden().size() > 1;
  if (units > 0) add_units(lineages, units, noise);
  train_for(bench_, lineages, Objective::criterion,
            classifies() ? kBeforeCrossEntropy
            : deep       ? kDeepEvaluations
                         : kEvaluations,
            noise);
  std::vector<Learner> classifiers;
  if (classifies()) {
    classifiers = as_classifiers(lineages);
    train_for(bench_, classifiers, Objective::cross_entropy, deep ? kDeepEvaluations : kEvaluations,
              noise);
  }
  for (size_t t = 0; t < trials.size(); ++t) {
    const auto own = [&](std::span<const Learner> all) {
      return all.subspan(t * folds_.size(), folds_.size());
    };
    std::ranges::copy(own(lineages), trials[t].lineages.begin());
    judge(*engine_, split_.rows, schema_, trials[t], own(classifies() ? classifiers : lineages));
  }
}

void Workshop::add_units(std::vector<Learner>& lineages, size_t units, double noise) {
  const auto width = [&] { return lineages[0].network.shape.hidden().back().units; };
  const size_t rivals = !classifies() && units <= kNarrow && units == width() + 1 ? kRivals : 1;
  while (width() < units && !(out_of_time() && width() > 0)) {
    lineages = add_best_units(bench_, lineages, {.count = 24}, rivals,
                              Random(job_.options.seed).fork("candidates"));
  }
  if (rivals == 1 || width() < units) return;
  train_for(bench_, lineages, Objective::criterion, 20, noise);
  lineages = best_of_each(std::move(lineages), rivals);
}

void Workshop::train_for(const Workbench& bench, std::span<Learner> learners, Objective objective,
                         size_t evaluations, double noise) {
  const Architecture& shape = learners[0].network.shape;
  const size_t weights = shape.output().offset;
  const bool whole_matrix = !classifies() && weights <= kMostBfgsWeights;
  Training training{.objective = objective,
                    .optimiser = whole_matrix ? Optimiser::bfgs : Optimiser::lbfgs,
                    .evaluations = evaluations,
                    .tolerance = 2e-3,
                    .precision = job_.options.precision.value_or(
                        noise < kLowNoise ? Precision::float64 : Precision::mixed),
                    .should_stop = [this] { return deadline_.passed(time_share_); }};
  train(bench, learners, training);
  if (noise < kNoiseless && shape.hidden().size() == 1 && weights > 0 &&
      weights <= kMostMarquardtWeights &&
      bench.rows.rows() * weights * weights <= kMostMarquardtWork) {
    training.optimiser = Optimiser::levenberg_marquardt;
    training.evaluations = evaluations / 6;
    training.tolerance = 1e-2;
    train(bench, learners, training);
  }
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

Network Workshop::finish(const Trial& trial, std::span<const Network* const> teachers) {
  time_share_ = 1;
  MemoryRows rows = final_rows(split_);
  Penalties penalties = trial.lineages[0].penalties;
  const double noise = classifies() ? 1 : trial.loss / static_cast<double>(rows.targets());
  if (rows.rows() <= kMostTaughtRows && trial.units() > 0 && noise > kNoiseless &&
      !deadline_.passed(1)) {
    add_taught_rows(job_, teachers, std::min(kTaughtPerRow * rows.rows(), kMostTaughtRows), rows);
    penalties = {std::max(kTaughtDecay * penalties.ridge, kLeastRidge),
                 kTaughtDecay * penalties.decay};
  }
  const auto engine = job_.backend.load(rows, nullptr);
  const Fold all = classifies() ? plain_fold(rows) : centred_fold(rows, schema_.task);
  Learner learner{trial.networks[0], &all, penalties};
  train_for({rows, *engine, bench_.threads}, {&learner, 1},
            classifies() ? Objective::cross_entropy : Objective::criterion, kLastEvaluations,
            noise);
  return trial.sharpened(learner.losses.failed() ? trial.networks[0] : decoded(learner));
}

}  // namespace growmlp::automatic
