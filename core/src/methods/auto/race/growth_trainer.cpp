#include "methods/auto/race/growth_trainer.hpp"

#include <algorithm>

#include "engine/losses.hpp"
#include "engine/row_view.hpp"
#include "methods/auto/training/trainer.hpp"

namespace growmlp::automatic {

Objective objective_for(const Architecture& shape) {
  constexpr size_t kMostSolved = 600;
  return shape.output().reads() <= kMostSolved ? Objective::criterion : Objective::squared_error;
}

GrowthTrainer::GrowthTrainer(const Context& context, std::shared_ptr<const Schema> schema,
                             const Split& split, size_t most_folds)
    : context_(context),
      settings_(context.settings.growth),
      schema_(std::move(schema)),
      rows_(in_memory(JoinedRows(*schema_, split.parts))),
      held_out_(*schema_, split.parts, most_folds, split.validation),
      engine_(context.job.backend.load(rows_, nullptr)),
      bench_{rows_, *engine_, context.job.threads()} {
  if (has_gaps(*schema_, context.job.table)) {
    with_gaps_.rows =
        std::make_unique<MemoryRows>(in_memory(rows_with_gaps(*schema_, split.parts)));
    with_gaps_.engine = context.job.backend.load(*with_gaps_.rows, nullptr);
  }
  for (const std::uint32_t parts : std::span(split.folds).first(most_folds)) {
    centred_folds_->push_back(centred_fold(rows_, schema_->task, parts));
    plain_folds_.push_back(plain_fold(rows_, parts));
  }
}

std::vector<Candidate> GrowthTrainer::start(Candidate::Kind kind, const std::vector<Layer>& hidden,
                                            bool shortcuts, std::span<const double> decays,
                                            size_t folds) const {
  std::vector<Layer> layers = hidden;
  layers.push_back({rows_.targets(), Activation::linear, false, shortcuts});
  const Network network(Architecture(rows_.inputs(), layers));
  std::vector<Candidate> candidates;
  for (const double decay : decays) {
    candidates.push_back(
        {.kind = kind, .schema = schema_, .growth = {.folds = centred_folds_, .decay = decay}});
    for (size_t f = 0; f < folds; ++f)
      candidates.back().growth.learners.push_back({network, &(*centred_folds_)[f]});
  }
  return candidates;
}

/// A normal prior on the weights is a decay of the noise's variance over the row count. So a
/// regression's decay follows its held-out loss down, as far as the data allows.
Penalties GrowthTrainer::penalties(const Candidate& candidate, const Fold& fold) const {
  const double share = candidate.kind == Candidate::Kind::linear ? 1
                       : candidate.kind == Candidate::Kind::smooth_stack
                           ? settings_.smooth_ridge_share
                           : settings_.ridge_share;
  const double penalty = candidate.growth.decay * candidate.growth.noise / fold.training_weight;
  return {std::max(penalty * share, kLeastRidge), penalty};
}

void GrowthTrainer::advance(std::vector<Candidate>& candidates, size_t units,
                            const Deadline& deadline) {
  std::vector<Learner> learners;
  for (const Candidate& candidate : candidates) {
    for (const Learner& learner : candidate.growth.learners)
      learners.push_back({learner.network, learner.fold, penalties(candidate, *learner.fold)});
  }
  // The criterion places the units. Any other loss, or one with gaps, then trains a copy.
  const Objective final_objective = loss_of(*schema_).objective;
  const bool retrains = !suits_criterion();
  const double noise = std::ranges::min_element(candidates, {}, &Candidate::loss)->growth.noise;
  const bool smooth = candidates[0].kind == Candidate::Kind::smooth_stack;
  const size_t evaluations = smooth ? candidates[0].growth.steps
                             : candidates[0].growth.shape().hidden().size() > 1
                                 ? settings_.deep_evaluations
                                 : settings_.evaluations;
  if (units > 0) add_units(learners, units, noise, deadline);
  const Objective objective = objective_for(learners[0].network.shape);
  // A read-out that is too wide to solve for goes straight to that loss.
  if (objective == Objective::criterion || !retrains) {
    train(context_, deadline, bench_, learners,
          {objective, retrains ? settings_.criterion_evaluations : evaluations, noise, smooth});
  }
  std::vector<Learner> retrained;
  if (retrains) {
    retrained = started_for_loss(learners);
    const Workbench own =
        with_gaps_.rows ? Workbench{*with_gaps_.rows, *with_gaps_.engine, bench_.threads} : bench_;
    train(context_, deadline, own, retrained, {final_objective, evaluations, noise});
  }
  const size_t folds = candidates[0].growth.learners.size();
  for (size_t t = 0; t < candidates.size(); ++t) {
    const auto own = [&](std::span<const Learner> all) { return all.subspan(t * folds, folds); };
    std::ranges::copy(own(learners), candidates[t].growth.learners.begin());
    evaluate(candidates[t], own(retrains ? retrained : learners));
  }
}

void GrowthTrainer::add_units(std::vector<Learner>& learners, size_t units, double noise,
                              const Deadline& deadline) {
  const auto width = [&] { return learners[0].network.shape.hidden().back().units; };
  const bool contested =
      !context_.classifies() && units <= settings_.narrow && units == width() + 1;
  const size_t rivals = contested ? settings_.rivals : 1;
  while (width() < units && !(deadline.passed() && width() > 0)) {
    learners = add_best_units(bench_, learners, {.count = settings_.candidates}, rivals,
                              context_.random("candidates"));
  }
  if (!contested || width() < units) return;
  train(context_, deadline, bench_, learners,
        {Objective::criterion, settings_.rival_evaluations, noise});
  learners = best_of_each(std::move(learners), rivals);
}

/// A classifier starts from logits that stretch its class scores. Under another link a network
/// starts as the best constant, since the read-out is not on the scale of its outputs.
std::vector<Learner> GrowthTrainer::started_for_loss(std::span<const Learner> learners) const {
  constexpr double kStretch = 5;
  const LossEntry loss = loss_of(*schema_);
  const auto constant =
      loss.link == Link::exponential ? loss.best_constant(rows_) : std::vector<double>();
  std::vector<Learner> retrained;
  for (const Learner& learner : learners) {
    Network network = decoded(learner);
    for (size_t c = 0; c < rows_.targets() && loss.link != Link::identity; ++c) {
      const std::span<double> unit = network.unit(network.shape.hidden().size(), c);
      unit[0] -= 0.5;
      for (double& weight : unit) weight *= constant.empty() ? kStretch : 0;
      if (!constant.empty()) unit[0] = constant[c];
    }
    retrained.push_back({std::move(network), &plain_folds_[learner.fold - centred_folds_->data()],
                         learner.penalties});
  }
  return retrained;
}

Engine& GrowthTrainer::held_out_engine(size_t fold) {
  Loaded& own = held_out_folds_[fold];
  if (!own.engine) {
    own.rows = std::make_unique<RowRange>(rows_, held_out_.start(fold), held_out_.start(fold + 1));
    own.engine = context_.job.backend.load(*own.rows, nullptr);
  }
  return *own.engine;
}

void GrowthTrainer::evaluate(Candidate& candidate, std::span<const Learner> learners) {
  const size_t width = rows_.targets();
  std::vector<double> outputs;
  candidate.networks.clear();
  for (size_t f = 0; f < learners.size(); ++f) {
    const Network& network =
        candidate.networks.emplace_back(CurvedNetwork{decoded(learners[f])}).network;
    const std::vector<double> own =
        held_out_engine(f).forward(network, network.shape.hidden().size());
    outputs.insert(outputs.end(), own.begin(), own.end());
  }
  candidate.held_out = held_out_.evaluate(outputs);
  for (CurvedNetwork& each : candidate.networks)
    each.network = with_outputs_scaled(each.network, candidate.held_out.inverse_temperature);
  const auto loss_on_all = [](const Learner& learner) {
    return learner.losses.failed() ? INFINITY
                                   : learner.losses.training * learner.fold->training_weight +
                                         learner.losses.held_out * learner.fold->held_out_weight;
  };
  candidate.best = std::ranges::min_element(learners, {}, loss_on_all) - learners.begin();
  // The targets of a deviance are scaled by their mean, which sets no limit to their noise.
  const double most = loss_of(*schema_).link == Link::exponential ? 1e3 : 1;
  if (!context_.classifies())
    candidate.growth.noise = std::min(candidate.loss() / static_cast<double>(width), most);
}

}  // namespace growmlp::automatic
