// One backward pass gives both. With each activation's slope it gives derivatives. With its secant
// from the baseline it gives shares that add up exactly: the rescale rule of DeepLIFT.
#include <algorithm>
#include <map>
#include <numeric>

#include "engine/network.hpp"
#include "features/encoding.hpp"
#include "growmlp/explain.hpp"
#include "model/steps.hpp"
#include "support/numbers.hpp"
#include "trust/signals.hpp"

namespace growmlp {
namespace {

using Signals = std::span<const double>;

/// Closer points than this take the slope, since their secant would be mostly rounding.
constexpr double kSamePoint = 1e-9;

double logarithmic_mean(double log_a, double log_b) {
  return std::abs(log_a - log_b) < kSamePoint
             ? std::exp(log_a)
             : (std::exp(log_a) - std::exp(log_b)) / (log_a - log_b);
}

class Explainer {
 public:
  explicit Explainer(const Model& model)
      : model_(model), shape_(model.network.shape), origin_(shape_.signal_count()) {
    propagate(shape_, model.network.weights, origin_);
  }

  size_t explained() const { return model_.schema.targets.size(); }
  /// The signals where every input has its average.
  Signals origin() const { return origin_; }

  /// Sets `pulls` so that the explained value at `at`, less that at `from`, is the sum of the
  /// inputs' differences times their pulls. Returns the value at `from`.
  double pull_back(size_t index, Signals at, Signals from, std::vector<double>& pulls) const {
    pulls.assign(shape_.signal_count(), 0);
    const double start = model_.schema.task == Task::classify ? seed_log_odds(at, from, pulls)
                                                              : seed_target(index, at, from, pulls);
    for (size_t l = shape_.layers().size(); l-- > 0;) {
      for (size_t unit = shape_.layers()[l].units; unit-- > 0;) pull_unit(l, unit, at, from, pulls);
    }
    return start;
  }

 private:
  double seed_target(size_t c, Signals at, Signals from, std::vector<double>& pulls) const {
    const auto decode = std::get<DecodeStep>(output_step(model_));
    const size_t signal = decode.first_signal + c;
    // The baseline has the row's own exposure, which so gets no share.
    const double exposure = decode.exposure_in(at);
    const double value = decode(c, at[signal], exposure);
    const double start = decode(c, from[signal], exposure);
    const Bounds bounds = decode.bounds(c, false);
    const bool clipped = value <= bounds.low || value >= bounds.high;
    const double own_slope =
        clipped ? 0 : decode.targets[c].spread * (decode.logarithmic ? value : exposure);
    if (decode.exposure != nullptr && at.data() == from.data() && !clipped)
      pulls[decode.exposure_signal] = decode.rate(c, at[signal]) * decode.exposure->spread;
    const double gap = at[signal] - from[signal];
    pulls[signal] = std::abs(gap) < kSamePoint ? own_slope : (value - start) / gap;
    return start;
  }

  /// The log-odds are the class's logit, less the log-sum-exp of the others'. Logarithmic means of
  /// the others' probabilities share that out exactly.
  double seed_log_odds(Signals at, Signals from, std::vector<double>& pulls) const {
    const size_t first = shape_.output().first_signal;
    const size_t chosen = std::get<SoftmaxStep>(output_step(model_)).predicted(at.subspan(first));
    const double inverse_temperature = model_.inverse_temperature;
    if (shape_.output().units == 1) {
      return (pulls[first] = chosen == 1 ? inverse_temperature : -inverse_temperature) *
             from[first];
    }
    const auto others = [&](Signals signals) {
      std::vector<double> logits;
      for (const double output : signals.subspan(first))
        logits.push_back(inverse_temperature * output);
      logits[chosen] = -HUGE_VAL;
      const double top = std::ranges::max(logits);
      double total = 0;
      for (const double logit : logits) total += std::exp(logit - top);
      for (double& logit : logits) logit -= top + std::log(total);
      return std::pair(logits, top + std::log(total));
    };
    const auto [now, now_total] = others(at);
    const auto [then, then_total] = others(from);
    const std::span<double> outputs = std::span(pulls).subspan(first);
    for (size_t c = 0; c < outputs.size(); ++c)
      outputs[c] = c == chosen ? 0 : logarithmic_mean(now[c], then[c]);
    const double total = std::reduce(outputs.begin(), outputs.end());
    for (double& pull : outputs) pull *= -inverse_temperature / total;
    outputs[chosen] = inverse_temperature;
    return inverse_temperature * from[first + chosen] - then_total;
  }

  void pull_unit(size_t l, size_t unit, Signals at, Signals from,
                 std::vector<double>& pulls) const {
    const PlacedLayer& layer = shape_.layers()[l];
    const std::span<const double> weights = model_.network.unit(l, unit);
    const size_t self = layer.first_signal + unit;
    const double sharpness = layer.activation == Activation::radial ? std::exp(weights[0]) : 0;
    const auto secant = [&](size_t k) {
      const size_t read = layer.first_read + k;
      return sharpness == 0 ? weights[1 + k]
                            : -sharpness * (at[read] + from[read] - 2 * weights[1 + k]);
    };
    double gap = 0;
    for (size_t k = 0; k < layer.fan_in(unit); ++k)
      gap += secant(k) * (at[layer.first_read + k] - from[layer.first_read + k]);
    const double pull =
        pulls[self] * (std::abs(gap) < kSamePoint
                           ? unit_slope(layer.activation, weights.first(1 + layer.fan_in(unit)),
                                        at.data() + layer.first_read, at[self])
                           : (at[self] - from[self]) / gap);
    for (size_t k = 0; k < layer.fan_in(unit); ++k) pulls[layer.first_read + k] += pull * secant(k);
  }

  const Model& model_;
  const Architecture& shape_;
  std::vector<double> origin_;
};

/// The columns that the fit had. Those that pruning left out get zeros.
std::vector<std::string> offered_to(const Schema& schema) {
  std::vector<std::string> names = source_columns(schema, schema.offered_columns);
  for (const std::string& name : source_columns(schema, schema.input_columns())) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::vector<size_t> places_of_inputs(const Schema& schema,
                                     const std::vector<std::string>& columns) {
  std::vector<size_t> places;
  places.reserve(schema.inputs.size());
  for (const Variable& input : schema.inputs) {
    places.push_back(std::ranges::find(columns, source_columns(schema, {&input.name, 1})[0]) -
                     columns.begin());
  }
  return places;
}

/// Of the variable by its cell. At a knot, it is that to the right.
double scaled_slope(const Variable& variable, double cell) {
  if (variable.kind != Variable::Kind::number || variable.spread == 0 || std::isnan(cell)) return 0;
  const std::optional<AsinhTransform>& asinh = variable.asinh;
  const double plain =
      1 / variable.spread / (asinh ? in_quadrature(cell - asinh->centre, asinh->width) : 1);
  if (!variable.curve) return plain;
  const auto& [knots, heights] = *variable.curve;
  const double x = ((asinh ? (*asinh)(cell) : cell) - variable.offset) / variable.spread;
  const size_t right = std::ranges::upper_bound(knots, x) - knots.begin();
  if (right == 0 || right == knots.size()) return 0;
  return plain * (heights[right] - heights[right - 1]) / (knots[right] - knots[right - 1]);
}

ByColumn mean_reasons(const Model& model) {
  const Reasons all = reasons(model, synthetic_table(model));
  ByColumn result{all.columns, std::vector<double>(all.columns.size())};
  const size_t width = all.columns.size();
  // Each target counts alike, whatever its unit.
  std::vector<double> totals(model.schema.targets.size());
  for (size_t i = 0; i < all.values.size(); ++i)
    totals[i / width % totals.size()] += std::abs(all.values[i]);
  const auto varying = static_cast<double>(totals.size() - std::ranges::count(totals, 0.0));
  for (size_t i = 0; i < all.values.size(); ++i) {
    if (all.values[i] != 0) {
      result.values[i % width] +=
          std::abs(all.values[i]) / totals[i / width % totals.size()] / varying;
    }
  }
  return result;
}

}  // namespace

Reasons reasons(const Model& model, const Table& table) {
  const Explainer explainer(model);
  Reasons result{{offered_to(model.schema), {}}, {}};
  const std::vector<size_t> places = places_of_inputs(model.schema, result.columns);
  std::vector<double> pulls;
  for_each_signals(model, table, [&](size_t /*row*/, Signals signals) {
    for (size_t index = 0; index < explainer.explained(); ++index) {
      result.baselines.push_back(explainer.pull_back(index, signals, explainer.origin(), pulls));
      const size_t first = result.values.size();
      result.values.resize(first + result.columns.size());
      for (size_t k = 0; k < places.size(); ++k)
        result.values[first + places[k]] += pulls[k] * signals[k];
    }
  });
  return result;
}

ByColumn derivatives(const Model& model, const Table& table) {
  const Explainer explainer(model);
  const Table named = conformed(model.schema, table);
  ByColumn result{offered_to(model.schema), {}};
  for (const Variable& input : model.schema.inputs) {
    if (input.reads_labels()) std::erase(result.columns, input.name);
  }
  for (const DateField& field : model.schema.date_fields) std::erase(result.columns, field.column);
  const std::vector<size_t> places = places_of_inputs(model.schema, result.columns);
  std::vector<std::vector<double>> cells(result.columns.size());
  for (const size_t place : places) {
    if (place < cells.size() && cells[place].empty())
      cells[place] = numbers_in(named, result.columns[place]);
  }
  std::vector<double> pulls;
  for_each_signals(model, named, [&](size_t row, Signals signals) {
    for (size_t index = 0; index < explainer.explained(); ++index) {
      explainer.pull_back(index, signals, signals, pulls);
      const size_t first = result.values.size();
      result.values.resize(first + cells.size());
      for (size_t k = 0; k < places.size(); ++k) {
        if (places[k] < cells.size()) {
          result.values[first + places[k]] +=
              pulls[k] * scaled_slope(model.schema.inputs[k], cells[places[k]][row]);
        }
      }
    }
  });
  return result;
}

ByColumn column_importances(const Model& model) {
  if (model.importances.empty()) return mean_reasons(model);
  ByColumn result{offered_to(model.schema), {}};
  const std::vector<std::string> read = source_columns(model.schema, model.schema.input_columns());
  std::map<std::string_view, double> losses;
  double total = 0;
  for (const auto& [column, loss] : model.importances) {
    if (std::ranges::count(read, column) > 0) total += losses[column] = loss;
  }
  for (const std::string& column : result.columns)
    result.values.push_back(total > 0 ? losses[column] / total : 0);
  return result;
}

}  // namespace growmlp
