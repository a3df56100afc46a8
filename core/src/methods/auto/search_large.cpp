// How the search goes on from the first sample of a large table. docs/large-tables.md gives the
// reasons.
#include "methods/auto/deep.hpp"
#include "methods/auto/finish.hpp"
#include "methods/auto/search.hpp"
#include "methods/auto/stream.hpp"

namespace growmlp::automatic {
namespace {

/// Past this width, one layer on a sample gains less for its time than a deep network on all rows.
constexpr size_t kSampledUnits = 19;
/// Its held-out fifth can tell losses apart that differ by about half a per cent.
constexpr size_t kSecondSample = 64'000;

// Of a deep network's first layer.
constexpr size_t kNarrowestDeep = 8;
constexpr size_t kFirstDeep = 32;
constexpr size_t kWidestDeep = 256;
constexpr size_t kRowsPerParameter = 3;
constexpr double kDeepStrength = 70;
/// A doubling that lowers the loss by less than this share is the last.
constexpr double kWorthDoubling = 0.04;
/// The last training's share of the usual rate, for a network that a search has settled.
constexpr double kSettledPace = 0.06;

bool is_deep(const Trial& trial) { return trial.shape().hidden().size() > 2; }

}  // namespace

Outcome Search::finish_large() {
  const size_t width =
      affordable_deep_width(std::clamp(2 * schema_.outputs(), kFirstDeep, kWidestDeep));
  if (width >= kFirstDeep) grow(plain_, std::min(unit_limit_, kSampledUnits));
  // Where there is little noise, quasi-Newton steps go much further than small batches do.
  const bool precise = best().noise < kLowNoise;
  explore(precise || width < kFirstDeep ? unit_limit_ : plain_.front[0].units());

  std::vector<Trial> earlier;
  if (!trainer_.out_of_time()) {
    const Sample sample = trainer_.job().sample(kSecondSample);
    earlier = widen_sample(sample);
    if (width >= kNarrowestDeep && best().noise > kNoiseless) grow_deep(sample, width);
  }
  const Trial chosen = choose();
  Network network = finish_on_table(chosen);
  for (Trial& trial : earlier) {
    if (trial.parameters() < chosen.parameters()) trials_.push_back(std::move(trial));
  }
  return outcome(chosen, std::move(network));
}

/// Retrains the networks that could still win, and returns all the earlier trials.
std::vector<Trial> Search::widen_sample(const Sample& sample) {
  const Trial chosen = smallest_sufficient(trials_);
  const Trial leader = best();
  std::vector<Trial> earlier = std::exchange(trials_, {});
  workshop_ = std::make_unique<Workshop>(trainer_, schema_, sample);
  const auto retrain = [&](const Trial& trial) {
    std::vector<Trial> trials{workshop_->adopt(trial)};
    advance(trials, 0);
    return trials[0];
  };
  linear_ = retrain(linear_);
  if (!chosen.shape().hidden().empty()) retrain(chosen);
  if (leader.units() > 0 && leader.shape() != chosen.shape()) retrain(leader);
  return earlier;
}

size_t Search::affordable_deep_width(size_t wanted) const {
  size_t width = std::min(wanted, trainer_.job().options.max_units.value_or(SIZE_MAX) / 2);
  while (width > 0 &&
         !affordable(deep_shape(schema_.inputs.size(), width, Activation::tanh, schema_.outputs())))
    --width;
  return width;
}

/// Bounded and unbounded units race at the first width, and the winner doubles while that pays.
/// Each width starts afresh, which ends lower than building on the one before.
void Search::grow_deep(const Sample& sample, size_t width) {
  const Job& job = trainer_.job();
  Stream stream(trainer_, schema_, held_out_rows(trainer_.method(), job, sample));
  const double strength = kDeepStrength * (classifies() ? std::min(best().loss, 1.0) : 1);
  const auto trained = [&](Activation activation) {
    const Architecture shape =
        deep_shape(schema_.inputs.size(), width, activation, schema_.outputs());
    const Trial start{
        .lineages = {},
        .strength = strength,
        .networks = {with_random_weights(shape, Random(job.options.seed).fork("deep").fork(width))},
        .noise = best().noise};
    Trial trial = workshop_->judged(stream.train(start, stream.usual_length(), 1), strength);
    keep({&trial, 1}, stream.rows());
    return trial;
  };
  double to_beat = best().loss;
  Trial front = least_loss(std::array{trained(Activation::tanh), trained(Activation::smooth_relu)});
  reason_ = StopReason::no_held_out_gain;
  while (front.loss < to_beat && !trainer_.out_of_time()) {
    const size_t wanted = job.options.max_units ? 2 * width : std::min(2 * width, kWidestDeep);
    const size_t next = affordable_deep_width(wanted);
    if (next <= width) {
      reason_ = next < std::min(wanted, job.options.max_units.value_or(SIZE_MAX) / 2)
                    ? StopReason::parameter_limit
                    : StopReason::unit_limit;
      return;
    }
    width = next;
    if (kRowsPerParameter *
            deep_shape(schema_.inputs.size(), width, Activation::tanh, schema_.outputs())
                .parameter_count() >
        stream.rows())
      return;
    to_beat = (1 - kWorthDoubling) * front.loss;
    front = trained(front.shape().layers()[0].activation);
  }
}

Network Search::finish_on_table(const Trial& chosen) {
  // Even one pass over the table could take long.
  if (trainer_.out_of_time()) return chosen.sharpened(chosen.networks[0]);
  constexpr double kDone = 0.8;
  trainer_.job().report({chosen.units(), kDone, trainer_.job().table.rows(), chosen.error});
  if (is_deep(chosen) || (chosen.units() > 0 && chosen.noise >= kLowNoise)) {
    Stream stream(trainer_, schema_, {});
    const Trial last = workshop_->judged(
        stream.train(chosen, std::max(stream.usual_length() * 3 / 2, stream.rows()),
                     is_deep(chosen) ? 1 : kSettledPace),
        chosen.strength);
    // It has now seen the rows that judge it, so a rise means that it has gone wrong.
    if (last.loss <= chosen.loss) return last.networks[0];
    if (is_deep(chosen) || trainer_.out_of_time()) return chosen.sharpened(chosen.networks[0]);
  }
  return finish_in_passes(trainer_, schema_, chosen);
}

}  // namespace growmlp::automatic
