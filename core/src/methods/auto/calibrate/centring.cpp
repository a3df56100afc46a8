#include "methods/auto/calibrate/centring.hpp"

#include "engine/tile_reader.hpp"
#include "features/exposure.hpp"
#include "trust/intervals.hpp"

namespace growmlp::automatic {
namespace {

void shift_outputs(Network& network, std::span<const double> shifts) {
  for (size_t c = 0; c < shifts.size(); ++c) {
    if (std::isfinite(shifts[c])) network.unit(network.shape.hidden().size(), c)[0] += shifts[c];
  }
}

std::vector<double> residual_quantiles(const OutOfFold& judged, size_t width, double share) {
  const std::vector<double>& residuals = judged.result.residuals;
  std::vector<double> quantiles;
  for (size_t c = 0; c < width; ++c) {
    std::vector<std::pair<double, double>> own;
    for (size_t i = c; i < residuals.size(); i += width)
      own.emplace_back(residuals[i], judged.rows.weights()[i / width]);
    quantiles.push_back(weighted_quantile(std::move(own), share));
  }
  return quantiles;
}

/// For each target, the logarithm of its total over that of the predictions.
std::vector<double> shortfalls(const Model& model, std::span<const Part> parts) {
  const Schema& schema = model.schema;
  std::vector<double> actual(schema.outputs());
  std::vector<double> predicted(schema.outputs());
  for (const Part& part : parts) {
    if (part.table.rows() == 0) continue;
    const std::vector<double> answers = answers_for(model, part.table);
    const std::vector<double> exposures = exposure_factors(schema, part.table);
    size_t row = 0;
    for_each_row(rows_with_gaps(schema, {&part, 1}),
                 [&](auto, auto targets, double weight, size_t) {
                   weight *= std::pow(exposures[row], 1 - loss_of(schema).degree);
                   for (size_t c = 0; c < targets.size(); ++c) {
                     if (std::isnan(targets[c])) continue;
                     actual[c] += weight * targets[c];
                     predicted[c] += weight * answers[row * targets.size() + c];
                   }
                   ++row;
                 });
  }
  for (size_t c = 0; c < actual.size(); ++c) actual[c] = std::log(actual[c] / predicted[c]);
  return actual;
}

}  // namespace

void centre_quantile(Model& model, const OutOfFold& judged) {
  const LossEntry loss = loss_of(model.schema);
  if (!loss.predicts_quantile()) return;
  shift_outputs(model.network,
                residual_quantiles(judged, model.schema.outputs(), loss.objective.parameter));
}

void centre(Model& model, const Plan& plan, const OutOfFold& judged) {
  const LossEntry loss = loss_of(model.schema);
  // A sample's total, or a past one, is no better than what the network has learned.
  const bool has_total = loss.link == Link::exponential && !plan.streams &&
                         plan.split.validation != Validation::later_rows;
  if (!has_total && !loss.predicts_quantile()) return;
  const auto shifts_for = [&](const Model& own) {
    return has_total ? shortfalls(own, plan.split.final_rows())
                     : residual_quantiles(judged, own.schema.outputs(), loss.objective.parameter);
  };
  shift_outputs(model.network, shifts_for(model));
  for (CurvePoint& point : model.curve) {
    // A constant has its quantile already.
    if (!point.kept || point.kept->network.shape.output().reads() == 0) continue;
    Model own{model.schema, point.kept->network};
    own.schema.inputs = point.kept->inputs;
    shift_outputs(point.kept->network, shifts_for(own));
  }
}

}  // namespace growmlp::automatic
