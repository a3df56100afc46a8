// Conformal intervals, on errors that are divided by a learned noise level.
#include "trust/intervals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/tile_reader.hpp"
#include "features/encoding.hpp"
#include "growmlp/error.hpp"
#include "growmlp/explain.hpp"
#include "model/steps.hpp"
#include "trust/relations.hpp"
#include "trust/signals.hpp"

namespace growmlp {
namespace {

using Stump = Residuals::Stump;

constexpr size_t kFewestResiduals = 9;
constexpr size_t kMostQuantiles = 199;
/// Far outside, an interval grows by this many times its usual width for each training range.
constexpr double kWidening = 3;

/// A signal, cut into bins of about equally many rows.
struct BinnedSignal {
  static constexpr size_t kBins = 20;

  size_t signal;
  std::vector<double> thresholds;
  std::vector<std::uint8_t> bins;

  BinnedSignal(size_t index, const std::vector<float>& values) : signal(index) {
    constexpr size_t kSample = 400;
    std::vector<float> sample;
    for (size_t row = 0; row < values.size(); row += values.size() / kSample + 1)
      sample.push_back(values[row]);
    std::ranges::sort(sample);
    for (size_t bin = 1; bin < kBins; ++bin) {
      // Halfway to the next value, so that rounding cannot carry a common one across.
      const float own = sample[bin * sample.size() / kBins];
      const auto next = std::ranges::upper_bound(sample, own);
      if (next != sample.end() && (thresholds.empty() || own > thresholds.back()))
        thresholds.push_back((double{own} + *next) / 2);
    }
    for (const float value : values)
      bins.push_back(std::ranges::lower_bound(thresholds, value) - thresholds.begin());
  }
};

/// Boosts stumps for the logarithm of the errors' mean size, on every other row. It keeps as many
/// as suit the rows between.
class NoiseBooster {
 public:
  NoiseBooster(std::span<const double> errors, size_t parity)
      : parity_(parity), ratios_(errors.begin(), errors.end()), levels_(errors.size()) {}

  /// The best stump on this signal, and its gain in the likelihood of Laplace errors.
  std::pair<double, Stump> best_stump(const BinnedSignal& each) const {
    constexpr double kFewestOnASide = 12;
    constexpr double kShrinkage = 0.3;
    std::array<double, BinnedSignal::kBins> sums{};
    std::array<double, BinnedSignal::kBins> counts{};
    for (size_t row = parity_; row < ratios_.size(); row += 2) {
      sums[each.bins[row]] += ratios_[row];
      ++counts[each.bins[row]];
    }
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    const double mean = sums.back() / counts.back();
    std::pair<double, Stump> best{};
    for (size_t bin = 0; bin < each.thresholds.size(); ++bin) {
      const double rest = counts.back() - counts[bin];
      if (std::min(counts[bin], rest) < kFewestOnASide) continue;
      const double below = std::log(sums[bin] / counts[bin] / mean);
      const double above = std::log((sums.back() - sums[bin]) / rest / mean);
      const double gain = -counts[bin] * below - rest * above;
      if (gain > best.first)
        best = {gain, {each.signal, each.thresholds[bin], kShrinkage * below, kShrinkage * above}};
    }
    return best;
  }

  /// Returns the stumps, and adds half of each row's level to `levels`.
  std::vector<Stump> run(std::span<const BinnedSignal> signals, std::span<double> levels) {
    constexpr size_t kMostStumps = 40;
    constexpr size_t kPatience = 6;
    std::vector<Stump> stumps;
    size_t kept = 0;
    std::vector<double> kept_levels(levels.size());
    for (double least = other_loss(); stumps.size() < std::min(kMostStumps, kept + kPatience);) {
      std::pair<double, Stump> best{};
      const BinnedSignal* chosen = nullptr;
      for (const BinnedSignal& each : signals) {
        if (const auto own = best_stump(each); own.first > best.first)
          std::tie(best, chosen) = std::pair(own, &each);
      }
      if (chosen == nullptr) break;
      take(stumps.emplace_back(best.second), *chosen);
      if (!(other_loss() < least)) continue;
      least = other_loss();
      kept = stumps.size();
      kept_levels = levels_;
    }
    for (size_t row = 0; row < levels.size(); ++row) levels[row] += kept_levels[row] / 2;
    stumps.resize(kept);
    return stumps;
  }

 private:
  void take(const Stump& stump, const BinnedSignal& each) {
    const auto last_below =
        std::ranges::find(each.thresholds, stump.threshold) - each.thresholds.begin();
    const std::array steps{stump.below, stump.above};
    const std::array factors{std::exp(-stump.below), std::exp(-stump.above)};
    for (size_t row = 0; row < ratios_.size(); ++row) {
      const size_t side = each.bins[row] > last_below ? 1 : 0;
      levels_[row] += steps[side];
      ratios_[row] *= factors[side];
    }
  }

  /// At the best common factor.
  double other_loss() const {
    double ratios = 0;
    double levels = 0;
    double count = 0;
    for (size_t row = 1 - parity_; row < ratios_.size(); row += 2, ++count) {
      ratios += ratios_[row];
      levels += levels_[row];
    }
    return std::log(ratios / count) + levels / count;
  }

  size_t parity_;
  /// Each row's error over its level, and that level's logarithm.
  std::vector<double> ratios_;
  std::vector<double> levels_;
};

std::vector<double> quantiles_of(std::vector<double> scores) {
  std::ranges::sort(scores);
  const size_t count = std::min(scores.size(), kMostQuantiles);
  std::vector<double> quantiles;
  for (size_t k = 1; k <= count; ++k)
    quantiles.push_back(scores[((scores.size() + 1) * k + count) / (count + 1) - 1]);
  return quantiles;
}

double noise_level(const Residuals& residuals, std::span<const double> inputs, double output) {
  double level = 0;
  for (const Stump& stump : residuals.stumps) {
    const double value = stump.signal < inputs.size() ? inputs[stump.signal] : output;
    level += value > stump.threshold ? stump.above : stump.below;
  }
  return std::exp(level);
}

/// How far each row lies outside the training rows. A number counts by the training ranges that it
/// is beyond its own, and a new level or a broken relation counts as up to half of one.
std::vector<double> distances_outside(const Model& model, const Table& table) {
  constexpr double kUnfamiliar = 0.5;
  const Table named = conformed(model.schema, table);
  std::vector<double> distances(named.rows());
  for (const InputGroup& group : group_inputs(model.schema, named)) {
    const auto range = group.variables[0].range.value_or(std::pair{0.0, 0.0});
    const double least = range.first;
    const double most = range.second;
    named.cells().for_each(group.column, [&](size_t row, Cell cell) {
      const double value = named.cells().column(group.column).number(cell);
      double own = group.levels && (*group.levels)(cell) == LabelIndex::kUnknown ? kUnfamiliar : 0;
      if (most > least && (value < least || value > most))
        own = std::max(least - value, value - most) / (most - least);
      distances[row] = std::hypot(distances[row], own);
    });
  }
  for (const Relation& relation : model.relations) {
    const std::vector<double> misses = misses_of(relation, named);
    for (size_t row = 0; row < misses.size(); ++row) {
      if (misses[row] > relation.tolerance) {
        distances[row] =
            std::fmax(distances[row], kUnfamiliar * (1 - relation.tolerance / misses[row]));
      }
    }
  }
  return distances;
}

Residuals residuals_of(std::vector<BinnedSignal> signals, std::span<const double> errors) {
  constexpr size_t kMostSignals = 10;
  // Without a floor, rows that are fitted exactly would draw the level towards zero for ever.
  const double floor =
      std::reduce(errors.begin(), errors.end()) / static_cast<double>(50 * errors.size());
  std::vector<double> floored(errors.begin(), errors.end());
  for (double& error : floored) error += floor;
  Residuals result;
  std::vector<double> levels(errors.size());
  for (size_t parity = 0; parity < 2 && floor > 0; ++parity) {
    NoiseBooster booster(floored, parity);
    std::vector<std::pair<double, size_t>> gains;
    gains.reserve(signals.size());
    for (size_t k = 0; k < signals.size(); ++k)
      gains.emplace_back(-booster.best_stump(signals[k]).first, k);
    std::ranges::sort(gains);
    std::vector<BinnedSignal> telling;
    for (size_t k = 0; k < std::min(kMostSignals, gains.size()); ++k)
      telling.push_back(signals[gains[k].second]);
    // A row gets the mean of both halves' levels.
    for (const Stump& stump : booster.run(telling, levels))
      result.stumps.push_back({stump.signal, stump.threshold, stump.below / 2, stump.above / 2});
  }
  std::vector<double> scores(errors.size());
  for (size_t row = 0; row < scores.size(); ++row)
    scores[row] = errors[row] * std::exp(-levels[row]);
  result.quantiles = quantiles_of(std::move(scores));
  result.widening = kWidening;
  return result;
}

}  // namespace

std::vector<double> outputs_for(const Model& model, const Table& rows) {
  const TableRows encoded(model.schema, rows, TableRows::Targets::zero);
  return open_backend({Device::cpu, 1})
      ->load(encoded, nullptr)
      ->forward(model.network, model.network.shape.hidden().size());
}

std::vector<Residuals> measure_residuals(const Model& model, const Table& rows,
                                         std::span<const double> residuals) {
  if (rows.rows() < kFewestResiduals) return {};
  const Architecture& shape = model.network.shape;
  const size_t width = shape.output().units;
  const std::vector<double> outputs = outputs_for(model, rows);
  std::vector<std::vector<float>> inputs(shape.inputs());
  for_each_row(TableRows(model.schema, rows, TableRows::Targets::zero),
               [&](auto own, auto, double, size_t) {
                 for (size_t k = 0; k < inputs.size(); ++k)
                   inputs[k].push_back(static_cast<float>(own[k]));
               });
  std::vector<BinnedSignal> signals;
  signals.reserve(inputs.size());
  for (size_t k = 0; k < inputs.size(); ++k) signals.emplace_back(k, inputs[k]);
  std::vector<Residuals> all;
  for (size_t c = 0; c < width; ++c) {
    std::vector<float> own(rows.rows());
    std::vector<double> errors(rows.rows());
    for (size_t row = 0; row < own.size(); ++row) {
      own[row] = static_cast<float>(outputs[row * width + c]);
      errors[row] = std::abs(residuals[row * width + c]);
      if (!std::isfinite(errors[row] + own[row])) return {};
    }
    signals.emplace_back(shape.inputs(), own);
    all.push_back(residuals_of(signals, errors));
    signals.pop_back();
  }
  return all;
}

void rescale_residuals(std::span<Residuals> all, const Model& model, const Table& rows,
                       std::span<const double> residuals) {
  const auto finite = [](double residual) { return std::isfinite(residual); };
  if (rows.rows() < kMostQuantiles || !std::ranges::all_of(residuals, finite)) return;
  const std::vector<double> outputs = outputs_for(model, rows);
  std::vector<std::vector<double>> scores(all.size());
  size_t i = 0;
  for_each_row(TableRows(model.schema, rows, TableRows::Targets::zero), [&](auto inputs, auto,
                                                                            double, size_t) {
    for (size_t c = 0; c < all.size(); ++c, ++i)
      scores[c].push_back(std::abs(residuals[i]) / noise_level(all[c], inputs, outputs[i]));
  });
  for (size_t c = 0; c < all.size(); ++c) all[c].quantiles = quantiles_of(std::move(scores[c]));
}

Intervals predict_intervals(const Model& model, const Table& table, double coverage) {
  if (model.schema.task == Task::classify)
    throw InputError("A model of classes has no intervals. Its probabilities say how sure it is.");
  if (model.residuals.empty()) {
    throw InputError(
        "The model was saved without intervals. They come from the held-out rows of a default fit, "
        "with no teacher of your own: fit it again.");
  }
  if (!(coverage > 0 && coverage < 1))
    throw InputError("--interval must be a share between 0 and 1, such as 0.9.");
  for (const Residuals& each : model.residuals) {
    const auto count = static_cast<double>(each.quantiles.size());
    if (coverage <= count / (count + 1)) continue;
    throw InputError(
        fmt::format("--interval can be at most {:.4g} with this model's held-out rows.",
                    std::floor(1e4 * count / (count + 1)) / 1e4));
  }
  const auto decode = std::get<DecodeStep>(output_step(model));
  const std::vector<double> outside = distances_outside(model, table);
  Intervals intervals;
  for_each_signals(model, table, [&](size_t row, std::span<const double> signals) {
    for (size_t c = 0; c < model.residuals.size(); ++c) {
      const Residuals& own = model.residuals[c];
      const std::vector<double>& quantiles = own.quantiles;
      const double output = signals[decode.first_signal + c];
      const double level = noise_level(own, signals.first(model.schema.inputs.size()), output) *
                           std::hypot(1, own.widening * outside[row]);
      const double rank = std::ceil(coverage * static_cast<double>(quantiles.size() + 1) - 1e-9);
      const double reach = quantiles[std::max<size_t>(static_cast<size_t>(rank), 1) - 1] * level;
      intervals.low.push_back(decode(c, output - reach));
      intervals.high.push_back(decode(c, output + reach));
    }
  });
  return intervals;
}

}  // namespace growmlp
