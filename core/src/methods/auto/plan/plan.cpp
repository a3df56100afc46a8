#include "methods/auto/plan/plan.hpp"

#include "methods/auto/limits.hpp"
#include "validation/time_order.hpp"

namespace growmlp::automatic {
namespace {

Split split_rows(const AutomaticMethod& method, const Job& job, const Settings& settings) {
  const Random random(job.options.seed);
  const auto weighted = [&](const Sample& sample) {
    return Part{sample.table, weighting_of(job.schema, sample, method.weights, method.balanced)};
  };
  const size_t most = std::min(settings.race.sample_rows, job.capacity());
  const Part rows = weighted(job.sample(most));
  if (method.order) return forward_validation(rows);
  if (!method.validation)
    return cross_validation(job.schema, rows, method.groups, random.fork("parts"));
  const Table given = rows_with_targets(job.schema, conformed(job.schema, *method.validation));
  return given_validation(
      rows, weighted(draw_sample(job.schema, given, most, random.fork("validation"))));
}

}  // namespace

Stages plan_stages(const Workload& work, const Settings& settings) {
  using Recipes = Stages::Recipes;
  const bool possible = !settings.race.recipes.empty() && work.held_out_rows > 0 &&
                        work.inputs <= settings.race.most_inputs &&
                        work.max_parameters > 2 * work.outputs + 2 && work.max_units > 0;
  // Within a very tight limit growth alone does as well, unless even two dense units pass it.
  const size_t two_units = 2 * (work.inputs + 1) + 3 * work.outputs;
  const bool left_to_growth =
      work.max_parameters < settings.students.fewest_parameters && work.max_parameters >= two_units;
  const bool few_units = work.max_units < settings.students.fewest_units;
  return {.recipes = !possible || left_to_growth ? Recipes::never
                     : few_units                 ? Recipes::if_growth_finds_nothing
                                                 : Recipes::always,
          .hidden_recipes = !few_units,
          .growth_is_cheap =
              work.growth_rows * (work.inputs + work.outputs) <= settings.growth.most_numbers};
}

Plan make_plan(const AutomaticMethod& method, const Job& job, const Settings& settings) {
  const Split split = split_rows(method, job, settings);
  Plan plan{split, thinned(job.schema, split, settings.growth.rows,
                           Random(job.options.seed).fork("growth"))};
  plan.streams = split.training_rows() < job.table.rows();
  plan.folds = plan.streams ? 1 : split.folds_for(settings.race.held_out_rows);
  const Limits limits(method, job.options.max_units);
  plan.workload = {split.parts[0].table.rows(), plan.growth_split.rows(), job.schema.inputs.size(),
                   job.schema.outputs(),        limits.units(),           limits.parameters()};
  return plan;
}

double negligible_loss(double loss, size_t rows, const ChoiceSettings& settings) {
  return loss * std::min(settings.most_negligible,
                         settings.negligible_per_root_row / std::sqrt(static_cast<double>(rows)));
}

}  // namespace growmlp::automatic
