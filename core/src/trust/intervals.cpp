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
#include "support/numbers.hpp"
#include "trees/boosting.hpp"
#include "trust/relations.hpp"
#include "trust/signals.hpp"

namespace growmlp {
namespace {

using Stump = Residuals::Stump;

constexpr size_t kFewestResiduals = 9;
constexpr size_t kMostQuantiles = 199;
/// Far outside, an interval grows by this many times its usual width for each training range.
constexpr double kWidening = 3;

/// Of an error under a Laplace distribution, whose scale's logarithm is the output.
double laplace_loss(std::span<const float> level, std::span<const float> error, float* slope,
                    float* curvature) {
  const float ratio = error[0] * std::exp(-level[0]);
  if (slope == nullptr) return ratio + level[0];
  *slope = 1 - ratio;
  // More than the expected curvature of 1 where an error is large, so that no step overshoots.
  *curvature = (1 + ratio) / 2;
  return 0;
}

/// Boosts stumps for the logarithm of the errors' mean size, on each half of the rows. A row gets
/// the mean of both halves' levels, stretched: each was shrunk to suit only half of the rows.
std::vector<Stump> noise_stumps(const RowSource& rows) {
  constexpr size_t kBins = 20;
  constexpr float kShare = 1.12F / 2;
  constexpr Boosting kBoosting{.splits = {.depth = 1, .ridge = 12, .input_share = 1},
                               .first_rate = 0.3,
                               .rate = 0.3,
                               .row_share = 1,
                               .most_trees = 40,
                               .trees_per_round = 1,
                               .patience = 6};
  std::vector<Stump> stumps;
  for (const Forest& forest : boost(BinnedRows(rows, kBins, Random(0)), std::array{~1U, ~2U},
                                    laplace_loss, {0}, kBoosting, 1, Random(0))
                                  .forests) {
    for (const auto& [splits, leaves] : forest.trees) {
      if (!splits.empty()) {
        stumps.push_back(
            {splits[0].input, splits[0].threshold, kShare * leaves[0], kShare * leaves[1]});
      }
    }
  }
  return stumps;
}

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
      double own = group.index && (*group.index)(cell) == LabelIndex::kUnknown ? kUnfamiliar : 0;
      if (most > least && (value < least || value > most))
        own = std::max(least - value, value - most) / (most - least);
      distances[row] = in_quadrature(distances[row], own);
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

/// The greatest answer up to which the targets are zero, or nearly, in a tenth of the rows or more.
double often_zero_up_to(std::span<const double> answers, std::span<const double> residuals) {
  constexpr double kOften = 0.1;
  constexpr double kNearlyZero = 0.25;
  std::vector<std::pair<double, double>> rows;
  rows.reserve(answers.size());
  for (size_t row = 0; row < answers.size(); ++row) {
    rows.emplace_back(
        answers[row],
        (answers[row] + residuals[row] < kNearlyZero * answers[row] ? 1 : 0) - kOften);
  }
  std::ranges::sort(rows);
  double sum = 0;
  std::pair<double, double> best;
  for (const auto& [answer, excess] : rows) best = std::max(best, {sum += excess, answer});
  // Beyond the last row, nothing says that zeros have ended.
  return best.second * (best.second == rows.back().first ? 2 : 1);
}

/// How far an interval must reach to hold the target.
double reach_for(const Residuals& own, double answer, double residual) {
  return own.often_zero > 0 && answer <= own.often_zero ? std::max(residual, 0.0)
                                                        : std::abs(residual);
}

Residuals residuals_of(const MemoryRows& rows, std::span<const double> outputs,
                       std::span<const double> residuals, Link link) {
  std::vector<double> errors;
  for (const double residual : residuals) errors.push_back(std::abs(residual));
  // Without a floor, rows that are fitted exactly would draw the level towards zero for ever.
  constexpr double kFloor = 0.02;
  const double mean =
      std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size());
  MemoryRows signals(rows.inputs() + 1, 1);
  std::vector<double> own;
  for (size_t row = 0; row < rows.rows() && mean > 0; ++row) {
    own.assign(rows.inputs_of(row).begin(), rows.inputs_of(row).end());
    own.push_back(outputs[row]);
    signals.add(own, std::array{(errors[row] / mean + kFloor) / (1 + kFloor)}, 1, row % 2);
  }
  Residuals result{mean > 0 ? noise_stumps(signals) : std::vector<Stump>(), {}, kWidening};
  if (link == Link::exponential) result.often_zero = often_zero_up_to(outputs, residuals);
  std::vector<double> scores(errors.size());
  for (size_t row = 0; row < scores.size(); ++row) {
    scores[row] = reach_for(result, outputs[row], residuals[row]) /
                  noise_level(result, rows.inputs_of(row), outputs[row]);
  }
  result.quantiles = quantiles_of(std::move(scores));
  return result;
}

}  // namespace

std::vector<double> answers_for(const Model& model, const Table& rows) {
  const TableRows encoded(model.schema, rows, TableRows::Targets::zero);
  return loss_of(model.schema)
      .answers(open_backend({Device::cpu, 1})
                   ->load(encoded, nullptr)
                   ->forward(model.network, model.network.shape.hidden().size()),
               model.schema.outputs());
}

std::vector<Residuals> measure_residuals(const Model& model, const Table& rows,
                                         std::span<const double> residuals) {
  if (rows.rows() < kFewestResiduals) return {};
  const Architecture& shape = model.network.shape;
  const size_t width = shape.output().units;
  const std::vector<double> outputs = answers_for(model, rows);
  const MemoryRows inputs = in_memory(TableRows(model.schema, rows, TableRows::Targets::zero));
  std::vector<Residuals> all;
  for (size_t c = 0; c < width; ++c) {
    MemoryRows present(inputs.inputs(), 0);
    std::vector<double> answers;
    std::vector<double> own;
    for (size_t row = 0, i = c; row < rows.rows(); ++row, i += width) {
      if (!std::isfinite(outputs[i]) || std::isinf(residuals[i])) return {};
      if (std::isnan(residuals[i])) continue;
      present.add(inputs.inputs_of(row), {});
      answers.push_back(outputs[i]);
      own.push_back(residuals[i]);
    }
    if (own.size() < kFewestResiduals) return {};
    all.push_back(residuals_of(present, answers, own, loss_of(model.schema).link));
  }
  return all;
}

void rescale_residuals(std::span<Residuals> all, const Model& model, const Table& rows,
                       std::span<const double> residuals) {
  const std::vector<double> outputs = answers_for(model, rows);
  std::vector<std::vector<double>> scores(all.size());
  size_t i = 0;
  for_each_row(TableRows(model.schema, rows, TableRows::Targets::zero),
               [&](auto inputs, auto, double, size_t) {
                 for (size_t c = 0; c < all.size(); ++c, ++i) {
                   if (!std::isfinite(residuals[i])) continue;
                   scores[c].push_back(reach_for(all[c], outputs[i], residuals[i]) /
                                       noise_level(all[c], inputs, outputs[i]));
                 }
               });
  for (size_t c = 0; c < all.size(); ++c) {
    if (scores[c].size() >= kMostQuantiles) all[c].quantiles = quantiles_of(std::move(scores[c]));
  }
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
  const bool linked = loss_of(model.schema).link == Link::exponential;
  Intervals intervals;
  for_each_signals(model, table, [&](size_t row, std::span<const double> signals) {
    for (size_t c = 0; c < model.residuals.size(); ++c) {
      const Residuals& own = model.residuals[c];
      const std::vector<double>& quantiles = own.quantiles;
      const double output = signals[decode.first_signal + c];
      const double answer = linked ? std::exp(output) : output;
      const double level = noise_level(own, signals.first(model.schema.inputs.size()), answer) *
                           in_quadrature(1, own.widening * outside[row]);
      const double rank = std::ceil(coverage * static_cast<double>(quantiles.size() + 1) - 1e-9);
      const double reach = quantiles[std::max<size_t>(static_cast<size_t>(rank), 1) - 1] * level;
      const auto decoded = [&](double end) {
        return decode(c, linked ? std::log(std::max(end, 0.0)) : end, decode.exposure_in(signals));
      };
      intervals.low.push_back(decoded(linked && answer <= own.often_zero ? 0 : answer - reach));
      intervals.high.push_back(decoded(answer + reach));
    }
  });
  return intervals;
}

}  // namespace growmlp
