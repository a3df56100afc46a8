#include "methods/auto/training/recipes.hpp"

#include <algorithm>

#include "engine/losses.hpp"

namespace growmlp::automatic {

TraineeMaker::TraineeMaker(const Context& context, const Schema& schema, const RowSource& rows,
                           std::span<const std::string> straight)
    : context_(context),
      inputs_(rows.inputs()),
      distributions_(schema, rows, straight),
      output_biases_(loss_of(schema).best_constant(rows)),
      objective_(loss_of(schema).objective) {}

CurvedNetwork TraineeMaker::constant() const {
  const Layer empty{0, context_.method.activation.value_or(Activation::tanh)};
  Network network({inputs_, {empty, {output_biases_.size(), Activation::linear}}});
  network.weights = output_biases_;
  return {network};
}

/// Each is a random walk, so that the curves of one input differ from the start.
std::vector<InputCurve> TraineeMaker::random_curves(const Recipe& recipe, Random random) const {
  const TrainingSettings& settings = context_.settings.training;
  const std::vector<size_t>& inputs = distributions_.curvable();
  std::vector<InputCurve> curves;
  if (recipe.bins == 0 || inputs.empty()) return curves;
  const size_t each = std::clamp<size_t>(settings.curves_in_all / inputs.size(), 1, recipe.curves);
  const size_t bins =
      std::min(recipe.bins, std::max(settings.knots_in_all / inputs.size(), settings.fewest_bins));
  for (const size_t input : inputs) {
    const std::vector<double> knots = distributions_.knots(input, bins);
    const auto count = static_cast<double>(knots.size());
    for (size_t c = 0; c < std::min(each, knots.size() - 2); ++c) {
      std::vector<double> heights(knots.size());
      double mean = 0;
      for (size_t k = 1; k < knots.size(); ++k) {
        heights[k] = heights[k - 1] + recipe.roughness * random.normal() / std::sqrt(count - 1);
        mean += heights[k] / count;
      }
      for (double& height : heights) height -= mean;
      curves.push_back({input, {knots, std::move(heights)}});
    }
  }
  return curves;
}

Trainee TraineeMaker::make(const Recipe& recipe, size_t rows, const Random& random) const {
  constexpr double kOutputShare = 0.1;
  CurvedNetwork start{{}, random_curves(recipe, random.fork("curves"))};
  std::vector<Layer> layers;
  layers.reserve(recipe.hidden.size());
  for (const size_t units : recipe.hidden)
    layers.push_back({units, context_.method.activation.value_or(recipe.activation)});
  layers.push_back({output_biases_.size(), Activation::linear});
  Network& network = start.network = Network({inputs_ + start.curves.size(), layers});
  Random draws = random.fork("weights");
  for (size_t l = 0; l < layers.size(); ++l) {
    const bool output = l + 1 == layers.size();
    for (size_t unit = 0; unit < layers[l].units; ++unit) {
      const std::span<double> weights = network.unit(l, unit);
      const double spread =
          (output ? kOutputShare : 1) / std::sqrt(static_cast<double>(weights.size()));
      for (double& weight : weights) weight = spread * draws.normal();
      if (output) weights[0] = output_biases_[unit];
    }
  }
  return make(recipe, rows, random, std::move(start));
}

Schedule TraineeMaker::schedule_of(const Recipe& recipe, size_t rows) const {
  constexpr double kTile = 64;
  const TrainingSettings& settings = context_.settings.training;
  const auto count = static_cast<double>(rows);
  const auto usual_batch = static_cast<double>(recipe.batch_rows);
  const double wanted =
      std::clamp(usual_batch * std::pow(count / settings.rows_for_usual_batch, recipe.batch_growth),
                 usual_batch, static_cast<double>(recipe.most_batch_rows));
  const double batch = kTile * std::round(wanted / kTile);
  const double factor = batch / usual_batch;
  const double steps =
      std::max(recipe.length * settings.steps_per_root_row * std::sqrt(count) / factor,
               settings.fewest_steps);
  const double rate = recipe.rate * std::pow(factor, settings.rate_power);
  // The rate averages half its peak.
  const double per_step = 2 / (steps * rate);
  return {.steps = static_cast<size_t>(steps),
          // A batch need not be longer than the table.
          .batch_rows = static_cast<size_t>(std::min(batch, kTile * std::ceil(count / kTile))),
          .rate = rate,
          .decay = recipe.decay * per_step,
          .curve_rate = recipe.curve_rate,
          .curve_decay = recipe.curve_decay * per_step,
          .scale_rate = recipe.scale_rate,
          .preconditioned = recipe.preconditioned,
          .damping = recipe.damping};
}

Trainee TraineeMaker::make(const Recipe& recipe, size_t rows, const Random& random,
                           CurvedNetwork start) const {
  return {.learned = std::move(start),
          .schedule = schedule_of(recipe, rows),
          .objective = objective_,
          .seed = random.fork("batches").below(SIZE_MAX),
          // A time limit may end a schedule between two calls.
          .reports = context_.method.max_seconds.has_value()};
}

}  // namespace growmlp::automatic
