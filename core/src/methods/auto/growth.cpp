#include "methods/auto/growth.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "growmlp/error.hpp"

namespace growmlp::automatic {
namespace {

size_t next_width(size_t units, size_t narrow) {
  return units < narrow ? units + 1 : units + units / 2;
}

const Trial& least_loss(std::span<const Trial> trials) {
  return *std::ranges::min_element(trials, {}, &Trial::loss);
}

/// If the weakest or strongest decay leads, the one at the far end gives way to a copy of the
/// leader that goes a rung further.
void climb(std::vector<Trial>& trials, const GrowthSettings& settings) {
  const Trial& leader = least_loss(trials);
  Trial further = leader;
  if (&leader == &trials.back() && leader.decay < settings.strongest_decay) {
    further.decay *= settings.rung;
    trials.erase(trials.begin());
    trials.push_back(std::move(further));
  } else if (&leader == &trials.front() && leader.decay > settings.weakest_decay) {
    further.decay /= settings.rung;
    trials.pop_back();
    trials.insert(trials.begin(), std::move(further));
  }
}

}  // namespace

Growth::Growth(Session& session, const Schema& schema, const Split& split, size_t most_folds)
    : session_(session),
      settings_(session.settings().growth),
      trainer_(session, schema, split, most_folds),
      folds_(std::min(most_folds, split.folds_for(settings_.held_out_rows))),
      unit_limit_(session.job().options.max_units.value_or(settings_.most_units)) {
  std::vector<Trial> constant = trainer_.start({hidden_layer()}, false, std::array{1.0}, folds_);
  const SizeLimit limit = session.size_limit();
  if (const Model least{schema, Network(constant[0].shape())}; !limit.allows(least)) {
    throw InputError(fmt::format("--max-flash must be at least {}, which even a constant takes.",
                                 limit.flash_of(least)));
  }
  advance(constant, 0);
  std::vector<Trial> linear = trainer_.start({}, false, settings_.linear_decays, folds_);
  // A regression's ridge follows its loss down, and an exact fit needs a few rounds of that.
  for (size_t round = 0; round < (session.classifies() ? 1 : 3); ++round) advance(linear, 0);
  linear_ = least_loss(linear);
  plain_ = start_front(false);
}

const Trial& Growth::best() const { return least_loss(trials_); }
const Trial& Growth::choice() const { return smallest_sufficient(trials_); }

std::vector<const Trial*> Growth::leaders() const {
  constexpr size_t kMostLeaders = 3;
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials_) {
    if (trial.units() > 0) ranked.push_back(&trial);
  }
  std::ranges::stable_sort(ranked, {}, &Trial::loss);
  ranked.resize(std::min(ranked.size(), kMostLeaders));
  return ranked;
}

bool Growth::measurably_worse(const Trial& trial, const Evaluation& rival,
                              double negligible) const {
  const ChoiceSettings& choice = session_.settings().choice;
  const bool linear = trial.shape().hidden().empty();
  const double standard_errors = trial.units() > 0 ? choice.layer_errors
                                 : linear          ? choice.linear_errors
                                                   : choice.constant_errors;
  // One unit of log-likelihood. A unit makes any classifier surer, so it must be worth a typo.
  const double slack = session_.classifies() ? (linear ? trainer_.loss_cap() : 1)
                                             : 2 * std::min(rival.loss, trial.loss()) /
                                                   static_cast<double>(schema().outputs());
  const PairedComparison pair(trial.held_out, rival);
  return !std::isfinite(trial.loss()) ||
         (trial.loss() > kExactLoss && pair.first > (1 + negligible) * pair.second &&
          pair.first - pair.second > slack && pair.behind_by(standard_errors));
}

const Trial& Growth::smallest_sufficient(std::span<const Trial> trials) const {
  const Trial& leader = least_loss(trials);
  const auto rank = [&](const Trial& trial) {
    // A narrow layer can have fewer parameters than a linear model, which is still the simpler.
    return std::tuple(measurably_worse(trial, leader.held_out, settings_.negligible),
                      trial.units() > 0, trial.parameters(), trial.loss());
  };
  std::vector<decltype(rank(leader))> ranks(trials.size());
  std::ranges::transform(trials, ranks.begin(), rank);
  return trials[std::ranges::min_element(ranks) - ranks.begin()];
}

Trial Growth::on_folds(const Trial& trial, size_t folds) {
  if (folds <= folds_ || session_.out_of_time()) return trial;
  const auto hidden = trial.shape().hidden();
  std::vector<Trial> again =
      trainer_.start({hidden.begin(), hidden.end()}, false, {&trial.decay, 1}, folds);
  again[0].noise = trial.noise;
  trainer_.advance(again, 0);
  return again[0];
}

void Growth::grow_narrow() {
  limit_ = widen(plain_, std::min(unit_limit_, next_width(settings_.narrow, settings_.narrow)),
                 INFINITY);
  if (unit_limit_ > next_width(settings_.narrow, settings_.narrow) &&
      limit_ == StopReason::unit_limit)
    limit_.reset();
}

void Growth::grow_wide(double rival_loss) {
  // With more inputs than rows, wider layers are slow and do not overtake a linear model.
  if (schema().inputs.size() > trainer_.rows() && choice().units() == 0) return;
  limit_ = widen(plain_, unit_limit_, rival_loss);
  if (limit_ == StopReason::unit_limit && !session_.job().options.max_units) limit_.reset();
  if (best().loss() > settings_.near * rival_loss) return;
  const size_t width = choice().units();
  if (width > 1 && linear_.loss() < settings_.near * best().loss()) {
    Front beside_linear = start_front(true);
    widen(beside_linear, width - 1, rival_loss);
  }
  if (width >= settings_.wide) deepen(width);
}

void Growth::try_smooth_stack(double rival_loss) {
  const Layer layer{settings_.smooth_width, Activation::tanh};
  const double noise =
      std::min(rival_loss, best().loss()) / static_cast<double>(schema().outputs());
  if (session_.classifies() || hidden_layer().activation != layer.activation ||
      noise > session_.settings().low_noise || noise < settings_.precise ||
      trainer_.rows() * schema().outputs() > settings_.most_smooth_numbers)
    return;
  // A narrow layer that leads, and that more units did not improve, has met the noise.
  if (best().loss() <= settings_.near * rival_loss && choice().units() <= settings_.noise_width)
    return;
  std::vector<Trial> trials = trainer_.start({layer, layer, layer}, false, std::array{1.0}, folds_);
  if (!affordable(trials[0].shape()) || trials[0].parameters() > settings_.most_smooth_parameters)
    return;
  // The folds start alike, so that they stay near enough to judge one network.
  for (Learner& learner : trials[0].learners) {
    Random random = session_.random("smooth");
    for (const PlacedLayer& own : learner.network.shape.layers()) {
      for (double& weight :
           std::span(learner.network.weights).subspan(own.offset, own.units * own.width))
        weight = random.normal() / 2 / std::sqrt(static_cast<double>(own.width));
    }
  }
  // The decay is relaxed in stages, so that the network bends no more than the rows demand.
  const size_t first = trials_.size();
  const double to_beat = settings_.smooth_gain * best().loss();
  double before = INFINITY;
  for (double penalty = settings_.first_smooth_penalty; !session_.out_of_time();
       penalty /= settings_.smooth_rung) {
    trials[0].decay = penalty / trials[0].noise;
    advance(trials, 0);
    if (!(trials[0].loss() < settings_.smooth_gain * before) || trials[0].noise < settings_.precise)
      break;
    before = trials[0].loss();
  }
  // It fits noise readily, so a narrow lead is more likely luck.
  if (!(best().loss() < to_beat)) trials_.resize(first);
}

Layer Growth::hidden_layer() const {
  return {0, session_.method().activation.value_or(Activation::tanh)};
}

bool Growth::affordable(const Architecture& shape) const {
  return session_.size_limit().allows({schema(), Network(shape)}) &&
         shape.output().first_signal - shape.inputs() <=
             session_.job().options.max_units.value_or(SIZE_MAX);
}

/// The most units, up to `wanted`, that the trial's last hidden layer can afford.
size_t Growth::affordable_width(const Trial& trial, size_t wanted) const {
  const Architecture& shape = trial.shape();
  std::vector<Layer> layers(shape.layers().begin(), shape.layers().end());
  size_t& units = layers[layers.size() - 2].units;
  units = wanted;
  while (units > 0 && !affordable({shape.inputs(), layers})) --units;
  return units;
}

void Growth::advance(std::vector<Trial>& trials, size_t units) {
  trainer_.advance(trials, units);
  if (affordable(trials[0].shape())) trials_.insert(trials_.end(), trials.begin(), trials.end());
  session_.report(trials[0].units(), best().held_out.error);
}

Growth::Front Growth::start_front(bool shortcuts) const {
  const bool classifies = session_.classifies();
  const bool few = trainer_.rows() < settings_.plenty_of_rows;
  const double middle = classifies ? 0.3 : few ? 1.5 : 0.5;
  const std::vector<double> decays =
      few && !classifies
          ? std::vector{middle / settings_.rung, middle, middle * settings_.rung}
          : std::vector{middle / std::sqrt(settings_.rung), middle * std::sqrt(settings_.rung)};
  return {trainer_.start({hidden_layer()}, shortcuts, decays, folds_), trials_.size()};
}

/// Whether doubling the layer would reach the rival, if that gained as the last doubling did.
bool Growth::may_overtake(const Front& front, double rival_loss) const {
  const size_t units = front.trials[0].units();
  if (units <= settings_.narrow) return true;
  double now = INFINITY;
  double earlier = INFINITY;
  for (const Trial& trial : std::span(trials_).subspan(front.first)) {
    now = std::min(now, trial.loss());
    if (2 * trial.units() <= units) earlier = std::min(earlier, trial.loss());
  }
  return now * (now / earlier) < rival_loss;
}

std::optional<StopReason> Growth::widen(Front& front, size_t most_units, double rival_loss) {
  while (!session_.out_of_time() && best().loss() >= kExactLoss) {
    const size_t units = front.trials[0].units();
    if (units == most_units) return StopReason::unit_limit;
    // Patience looks at this layer alone: with many outputs, it trails the linear model at first.
    const auto grown = std::span<const Trial>(trials_).subspan(front.first);
    if (units > 0 && units >= 2 * smallest_sufficient(grown).units() + settings_.patience) break;
    if (!may_overtake(front, rival_loss)) break;
    const size_t next = affordable_width(front.trials[0],
                                         std::min(most_units, next_width(units, settings_.narrow)));
    if (next <= units) return StopReason::parameter_limit;
    advance(front.trials, next);
    if (next >= settings_.narrow) climb(front.trials, settings_);
  }
  return std::nullopt;
}

/// Puts a second layer on a first of half the width, and trains both.
void Growth::deepen(size_t width) {
  const Trial& base = *std::ranges::min_element(trials_, {}, [&](const Trial& trial) {
    return std::tuple(2 * trial.units() > width, trial.shape().output().shortcuts,
                      SIZE_MAX - trial.units(), trial.loss());
  });
  std::vector<Trial> trials{base};
  for (Learner& learner : trials[0].learners)
    learner.network = with_layer(learner.network, hidden_layer());
  const size_t units = affordable_width(trials[0], base.units() / 3);
  // Classes cannot pass through fewer units than there are of them.
  if (units >= schema().outputs() && !session_.out_of_time()) advance(trials, units);
}

}  // namespace growmlp::automatic
