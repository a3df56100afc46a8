#include "methods/auto/race/growth.hpp"

#include <algorithm>
#include <numbers>

namespace growmlp::automatic {
namespace {

/// Below this, a loss of standardised targets is rounding and the least ridge.
constexpr double kExactLoss = 1e-14;

size_t next_width(size_t units, size_t narrow) {
  return units < narrow ? units + 1 : units + units / 2;
}

const Candidate& least_loss(std::span<const Candidate> candidates) {
  return *std::ranges::min_element(candidates, {}, &Candidate::loss);
}

/// Moves the grid of decays towards the best one. If the weakest or the strongest leads, the one at
/// the other end is replaced by a copy of the leader, with a decay that is one step further out.
void shift_decays(std::vector<Candidate>& candidates, const GrowthSettings& settings) {
  const Candidate& leader = least_loss(candidates);
  Candidate further = leader;
  if (&leader == &candidates.back() && leader.growth.decay < settings.strongest_decay) {
    further.growth.decay *= settings.decay_step;
    candidates.erase(candidates.begin());
    candidates.push_back(std::move(further));
  } else if (&leader == &candidates.front() && leader.growth.decay > settings.weakest_decay) {
    further.growth.decay /= settings.decay_step;
    candidates.pop_back();
    candidates.insert(candidates.begin(), std::move(further));
  }
}

}  // namespace

Growth::Growth(const Context& context, std::shared_ptr<const Schema> encoding, const Split& split,
               size_t most_folds, const Deadline& deadline)
    : context_(context),
      settings_(context.settings.growth),
      trainer_(context, std::move(encoding), split, most_folds),
      folds_(std::min(most_folds, split.folds_for(settings_.held_out_rows))),
      unit_limit_(context.job.options.max_units.value_or(settings_.most_units)),
      linear_errors_(split.event_share < context.settings.race.few_events
                         ? context.settings.choice.linear_errors_for_events
                         : context.settings.choice.linear_errors) {
  std::vector<Candidate> constant =
      trainer_.start(Candidate::Kind::constant, {hidden_layer()}, false, std::array{1.0}, folds_);
  context.limits().require_room_for_constant({schema(), Network(constant[0].growth.shape())});
  advance(constant, 0, deadline);
  std::vector<Candidate> linear =
      trainer_.start(Candidate::Kind::linear, {}, false, settings_.linear_decays, folds_);
  // A regression's ridge follows its loss down, and an exact fit needs a few rounds of that.
  for (size_t round = 0; round < (context.classifies() ? 1 : 3); ++round)
    advance(linear, 0, deadline);
  linear_ = least_loss(linear);
  // Rare events hold so little evidence that they may ask for still more decay.
  for (size_t more = 0; more < settings_.most_stronger_decays && split.has_rare_events() &&
                        linear_.growth.decay == linear.back().growth.decay;
       ++more) {
    linear = {linear_};
    linear[0].growth.decay *= 10;
    advance(linear, 0, deadline);
    if (linear[0].loss() < linear_.loss()) linear_ = linear[0];
  }
  plain_ = start_front(false);
}

const Candidate& Growth::best() const { return least_loss(tried_); }
bool Growth::is_exact() const { return best().loss() < kExactLoss; }
const Candidate& Growth::choice() const { return smallest_sufficient(tried_); }

std::vector<const Candidate*> Growth::leaders() const {
  constexpr size_t kMostLeaders = 3;
  std::vector<const Candidate*> ranked;
  for (const Candidate& candidate : tried_) {
    if (candidate.units() > 0) ranked.push_back(&candidate);
  }
  std::ranges::stable_sort(ranked, {}, &Candidate::loss);
  ranked.resize(std::min(ranked.size(), kMostLeaders));
  return ranked;
}

bool Growth::measurably_worse(const Candidate& candidate, const Evaluation& rival,
                              double negligible) const {
  const ChoiceSettings& choice = context_.settings.choice;
  const bool linear = candidate.kind == Candidate::Kind::linear;
  // With more inputs than rows, a lucky pair of rows gains twice, once as each is held out.
  const double luck = schema().inputs.size() > trainer_.rows() ? std::numbers::sqrt2 : 1;
  const double standard_errors = candidate.units() > 0 ? choice.layer_errors
                                 : linear              ? linear_errors_
                                                       : luck * choice.constant_errors;
  // The least gain that counts is one unit of log-likelihood. Hidden units make any classifier
  // surer, so to replace a linear one they must gain as much as one wrong label could cost.
  const double slack = context_.classifies() ? (linear ? trainer_.loss_cap() : 1)
                                             : 2 * std::min(rival.loss, candidate.loss()) /
                                                   static_cast<double>(schema().outputs());
  const PairedComparison pair(candidate.held_out, rival);
  const bool clearly_behind = pair.second < choice.clear_margin * pair.first && pair.behind_by(1);
  return !std::isfinite(candidate.loss()) ||
         (candidate.loss() > kExactLoss && pair.first > (1 + negligible) * pair.second &&
          pair.first - pair.second > slack && (clearly_behind || pair.behind_by(standard_errors)));
}

const Candidate& Growth::smallest_sufficient(std::span<const Candidate> candidates) const {
  const Candidate& leader = least_loss(candidates);
  const auto rank = [&](const Candidate& candidate) {
    // A narrow layer can have fewer parameters than a linear model, which is still the simpler.
    return std::tuple(measurably_worse(candidate, leader.held_out, settings_.negligible),
                      candidate.units() > 0, candidate.parameters(), candidate.loss());
  };
  std::vector<decltype(rank(leader))> ranks(candidates.size());
  std::ranges::transform(candidates, ranks.begin(), rank);
  return candidates[std::ranges::min_element(ranks) - ranks.begin()];
}

Candidate Growth::on_folds(const Candidate& candidate, size_t folds, const Deadline& deadline) {
  if (folds <= folds_ || deadline.passed()) return candidate;
  const auto hidden = candidate.growth.shape().hidden();
  std::vector<Candidate> again = trainer_.start(candidate.kind, {hidden.begin(), hidden.end()},
                                                false, {&candidate.growth.decay, 1}, folds);
  again[0].growth.noise = candidate.growth.noise;
  trainer_.advance(again, 0, deadline);
  return again[0];
}

void Growth::grow_narrow(const Deadline& deadline) {
  limit_ = widen(plain_, std::min(unit_limit_, next_width(settings_.narrow, settings_.narrow)),
                 INFINITY, deadline);
  if (unit_limit_ > next_width(settings_.narrow, settings_.narrow) &&
      limit_ == StopReason::unit_limit)
    limit_.reset();
}

void Growth::grow_wide(double rival_loss, const Deadline& deadline) {
  // With more inputs than rows, wider layers are slow and do not overtake a linear model.
  if (schema().inputs.size() > trainer_.rows() && choice().units() == 0) return;
  limit_ = widen(plain_, unit_limit_, rival_loss, deadline);
  if (limit_ == StopReason::unit_limit && !context_.job.options.max_units) limit_.reset();
  if (best().loss() > settings_.near * rival_loss) return;
  const size_t width = choice().units();
  if (width > 1 && linear_.loss() < settings_.near * best().loss()) {
    Front beside_linear = start_front(true);
    widen(beside_linear, width - 1, rival_loss, deadline);
  }
  if (width >= settings_.wide) deepen(width, deadline);
}

void Growth::try_smooth_stack(double rival_loss, const Deadline& deadline) {
  const Layer layer{settings_.smooth_width, Activation::tanh};
  const double noise =
      std::min(rival_loss, best().loss()) / static_cast<double>(schema().outputs());
  if (!trainer_.suits_criterion() || hidden_layer().activation != layer.activation ||
      noise > context_.settings.low_noise || noise < settings_.precise ||
      trainer_.rows() * schema().outputs() > settings_.most_smooth_numbers)
    return;
  // A narrow layer that leads, and that more units did not improve, has met the noise.
  if (best().loss() <= settings_.near * rival_loss && choice().units() <= settings_.noise_width)
    return;
  std::vector<Candidate> candidates = trainer_.start(
      Candidate::Kind::smooth_stack, {layer, layer, layer}, false, std::array{1.0}, folds_);
  if (!affordable(candidates[0].growth.shape()) ||
      candidates[0].growth.shape().parameter_count() > settings_.most_smooth_parameters)
    return;
  // The folds start alike, so that they stay near enough to judge one network.
  for (Learner& learner : candidates[0].growth.learners) {
    Random random = context_.random("smooth");
    for (const PlacedLayer& own : learner.network.shape.layers()) {
      for (double& weight :
           std::span(learner.network.weights).subspan(own.offset, own.units * own.width))
        weight = random.normal() / 2 / std::sqrt(static_cast<double>(own.width));
    }
  }
  candidates[0].growth.steps = noise < context_.settings.noiseless
                                   ? settings_.noiseless_smooth_steps
                                   : settings_.smooth_steps;
  // The decay is relaxed in stages, so that the network bends no more than the rows demand.
  const size_t first = tried_.size();
  const double to_beat = settings_.smooth_gain * best().loss();
  double before = INFINITY;
  for (double penalty = settings_.first_smooth_penalty; !deadline.passed();
       penalty /= settings_.smooth_decay_step) {
    candidates[0].growth.decay = penalty / candidates[0].growth.noise;
    advance(candidates, 0, deadline);
    if (!(candidates[0].loss() < settings_.smooth_gain * before) ||
        candidates[0].growth.noise < settings_.precise)
      break;
    before = candidates[0].loss();
  }
  // It fits noise readily, so a narrow lead is more likely luck.
  if (!(best().loss() < to_beat)) tried_.resize(first);
}

Layer Growth::hidden_layer() const {
  return {0, context_.method.activation.value_or(Activation::tanh)};
}

bool Growth::affordable(const Architecture& shape) const {
  return context_.limits().admits({schema(), Network(shape)});
}

/// The most units, up to `wanted`, that the candidate's last hidden layer can afford.
size_t Growth::affordable_width(const Candidate& candidate, size_t wanted) const {
  const Architecture& shape = candidate.growth.shape();
  std::vector<Layer> layers(shape.layers().begin(), shape.layers().end());
  size_t& units = layers[layers.size() - 2].units;
  units = wanted;
  while (units > 0 && !affordable({shape.inputs(), layers})) --units;
  return units;
}

void Growth::advance(std::vector<Candidate>& candidates, size_t units, const Deadline& deadline) {
  trainer_.advance(candidates, units, deadline);
  if (affordable(candidates[0].growth.shape()))
    tried_.insert(tried_.end(), candidates.begin(), candidates.end());
  context_.progress.report(candidates[0].units(), best().held_out.error);
}

Growth::Front Growth::start_front(bool shortcuts) const {
  const bool classifies = context_.classifies();
  const bool few = trainer_.rows() < settings_.plenty_of_rows;
  const double middle = classifies ? 0.3 : few ? 1.5 : 0.5;
  const std::vector<double> decays =
      few && !classifies
          ? std::vector{middle / settings_.decay_step, middle, middle * settings_.decay_step}
          : std::vector{middle / std::sqrt(settings_.decay_step),
                        middle * std::sqrt(settings_.decay_step)};
  return {trainer_.start(Candidate::Kind::grown, {hidden_layer()}, shortcuts, decays, folds_),
          tried_.size()};
}

/// Whether doubling the layer would reach the rival, if that gained as the last doubling did.
bool Growth::may_overtake(const Front& front, double rival_loss) const {
  const size_t units = Candidate::hidden_units(front.candidates[0].growth.shape());
  if (units <= settings_.narrow) return true;
  double now = INFINITY;
  double earlier = INFINITY;
  for (const Candidate& candidate : std::span(tried_).subspan(front.first)) {
    now = std::min(now, candidate.loss());
    if (2 * candidate.units() <= units) earlier = std::min(earlier, candidate.loss());
  }
  return now * (now / earlier) < rival_loss;
}

std::optional<StopReason> Growth::widen(Front& front, size_t most_units, double rival_loss,
                                        const Deadline& deadline) {
  while (!deadline.passed() && !is_exact()) {
    const size_t units = Candidate::hidden_units(front.candidates[0].growth.shape());
    if (units == most_units) return StopReason::unit_limit;
    // Patience looks at this layer alone: with many outputs, it trails the linear model at first.
    const auto grown = std::span<const Candidate>(tried_).subspan(front.first);
    if (units > 0 && units >= 2 * smallest_sufficient(grown).units() + settings_.patience) break;
    if (!may_overtake(front, rival_loss)) break;
    const size_t next = affordable_width(front.candidates[0],
                                         std::min(most_units, next_width(units, settings_.narrow)));
    if (next <= units) return StopReason::parameter_limit;
    advance(front.candidates, next, deadline);
    if (next >= settings_.narrow) shift_decays(front.candidates, settings_);
  }
  return std::nullopt;
}

/// Puts a second layer on a first of half the width, and trains both.
void Growth::deepen(size_t width, const Deadline& deadline) {
  const Candidate& base = *std::ranges::min_element(tried_, {}, [&](const Candidate& candidate) {
    return std::tuple(2 * candidate.units() > width, candidate.growth.shape().output().shortcuts,
                      SIZE_MAX - candidate.units(), candidate.loss());
  });
  std::vector<Candidate> candidates{base};
  for (Learner& learner : candidates[0].growth.learners)
    learner.network = with_layer(learner.network, hidden_layer());
  const size_t units = affordable_width(candidates[0], base.units() / 3);
  // Classes cannot pass through fewer units than there are of them.
  if (units >= schema().outputs() && !deadline.passed()) advance(candidates, units, deadline);
}

}  // namespace growmlp::automatic
