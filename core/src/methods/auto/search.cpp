#include "methods/auto/search.hpp"

#include <algorithm>
#include <array>

#include "methods/auto/finish.hpp"

namespace growmlp::automatic {
namespace {

// Strengths of decay. No one value suits all tables, so layers climb a ladder of them.
constexpr std::array kLinearStrengths{0.0003, 0.003, 0.03, 0.3, 3.0, 30.0};
constexpr double kRung = 4;
constexpr double kWeakest = 0.03;
constexpr double kStrongest = 20;
/// From this many rows on, two decays at a time are enough.
constexpr size_t kPlentyOfRows = 4000;

constexpr size_t kDefaultUnitLimit = 96;
/// Layers widen one unit at a time up to here, and are too narrow to tell decays apart.
constexpr size_t kNarrow = 4;
/// Growth ends this many units past twice the width that suffices.
constexpr size_t kPatience = 12;
/// Short-cuts are tried if the linear model's loss is within this factor of the best.
constexpr double kNearlyLinear = 1.15;
/// A second layer is tried if the first wants this many units.
constexpr size_t kWide = 24;

size_t next_width(size_t units) { return units < kNarrow ? units + 1 : units + units / 2; }

/// If the weakest or strongest decay leads, the one at the far end gives way to a copy of the
/// leader that goes a rung further.
void climb(std::vector<Trial>& trials) {
  const Trial& leader = least_loss(trials);
  Trial further = leader;
  if (&leader == &trials.back() && leader.strength < kStrongest) {
    further.strength *= kRung;
    trials.erase(trials.begin());
    trials.push_back(std::move(further));
  } else if (&leader == &trials.front() && leader.strength > kWeakest) {
    further.strength /= kRung;
    trials.pop_back();
    trials.insert(trials.begin(), std::move(further));
  }
}

}  // namespace

Search::Search(Trainer& trainer, Schema schema, const Sample& sample)
    : trainer_(trainer),
      schema_(std::move(schema)),
      workshop_(std::make_unique<Workshop>(trainer, schema_, sample)),
      unit_limit_(trainer.job().options.max_units.value_or(kDefaultUnitLimit)) {
  std::vector<Trial> constant = workshop_->start({Layer{}}, false, std::array{1.0});
  advance(constant, 0);
  std::vector<Trial> linear = workshop_->start({}, false, kLinearStrengths);
  // A regression's ridge follows its loss down, and an exact fit needs a few rounds of that.
  for (size_t round = 0; round < (classifies() ? 1 : 3); ++round) advance(linear, 0);
  linear_ = least_loss(linear);
  plain_ = start_growth(false);
  grow(plain_, std::min(unit_limit_, next_width(kNarrow)));
}

Outcome Search::finish_small() {
  // With more inputs than rows, wider layers are slow and do not overtake a linear model.
  if (schema_.inputs.size() <= rows() || smallest_sufficient(trials_).units() > 0)
    explore(unit_limit_);
  const Trial chosen = choose();
  return outcome(chosen,
                 finish_in_memory(trainer_, chosen, workshop_->split(), best_networks(trials_)));
}

void Search::explore(size_t limit) {
  reason_ = grow(plain_, limit);
  const size_t width = smallest_sufficient(trials_).units();
  if (width > 1 && linear_.loss < kNearlyLinear * best().loss) {
    Growth beside_linear = start_growth(true);
    grow(beside_linear, width - 1);
  }
  if (width >= kWide) deepen(width);
}

/// Ends the search, which frees the rest of the time.
Trial Search::choose() {
  if (trainer_.out_of_time())
    reason_ = trainer_.interrupted() ? StopReason::interrupted : StopReason::time_limit;
  trainer_.allow(1);
  return smallest_sufficient(trials_);
}

Outcome Search::outcome(const Trial& chosen, Network network) const {
  return {{schema_, std::move(network), 1, {}, curve_of(trials_, chosen)},
          reason_,
          {},
          Estimates{chosen.error, linear_.error, chosen.log_loss}};
}

bool Search::affordable(const Architecture& shape) const {
  return shape.parameter_count() <= trainer_.method().max_parameters.value_or(SIZE_MAX);
}

/// The most units, up to `wanted`, that the trial's last hidden layer can afford.
size_t Search::affordable_width(const Trial& trial, size_t wanted) const {
  const Architecture& shape = trial.shape();
  std::vector<Layer> layers(shape.layers().begin(), shape.layers().end());
  size_t& units = layers[layers.size() - 2].units;
  units = wanted;
  while (units > 0 && !affordable({shape.inputs(), layers})) --units;
  return units;
}

void Search::keep(std::span<const Trial> trials, size_t rows) {
  if (affordable(trials[0].shape())) trials_.insert(trials_.end(), trials.begin(), trials.end());
  const size_t units = trials[0].units();
  const double grown = static_cast<double>(units) /
                       (static_cast<double>(units) + static_cast<double>(unit_limit_) / 2 + 1);
  trainer_.job().report({units, grown, rows, trials_.empty() ? trials[0].error : best().error});
}

void Search::advance(std::vector<Trial>& trials, size_t units) {
  workshop_->advance(trials, units);
  keep(trials, rows());
}

Search::Growth Search::start_growth(bool shortcuts) const {
  const bool few = rows() < kPlentyOfRows;
  const double middle = classifies() ? 0.3 : few ? 1.5 : 0.5;
  const std::vector<double> strengths =
      few && !classifies() ? std::vector{middle / kRung, middle, middle * kRung}
                           : std::vector{middle / std::sqrt(kRung), middle * std::sqrt(kRung)};
  return {workshop_->start({Layer{}}, shortcuts, strengths), trials_.size()};
}

StopReason Search::grow(Growth& growth, size_t limit) {
  while (!trainer_.out_of_time() && best().loss >= kExactLoss) {
    const size_t units = growth.front[0].units();
    // Patience looks at this layer alone: with many outputs, it trails the linear model at first.
    const auto grown = std::span<const Trial>(trials_).subspan(growth.first);
    if (units > 0 && units >= 2 * smallest_sufficient(grown).units() + kPatience) break;
    if (units == limit) return StopReason::unit_limit;
    const size_t next = affordable_width(growth.front[0], std::min(limit, next_width(units)));
    if (next <= units) return StopReason::parameter_limit;
    advance(growth.front, next);
    if (next >= kNarrow) climb(growth.front);
  }
  return StopReason::no_held_out_gain;
}

/// Puts a second layer on a first of half the width, and trains both.
void Search::deepen(size_t width) {
  const Trial& base = *std::ranges::min_element(trials_, {}, [&](const Trial& trial) {
    return std::tuple(2 * trial.units() > width, trial.shape().output().shortcuts,
                      SIZE_MAX - trial.units(), trial.loss);
  });
  std::vector<Trial> trials{base};
  for (Learner& lineage : trials[0].lineages) lineage.network = with_layer(lineage.network, {});
  const size_t units = affordable_width(trials[0], base.units() / 3);
  // Classes cannot pass through fewer units than there are of them.
  if (units >= schema_.outputs() && !trainer_.out_of_time()) advance(trials, units);
}

}  // namespace growmlp::automatic
