#include "methods/auto/plan/plan.hpp"

#include "methods/auto/limits.hpp"
#include "methods/auto/plan/dependent_rows.hpp"
#include "validation/time_order.hpp"

namespace growmlp::automatic {
namespace {

Part weighted_sample(const AutomaticMethod& method, const Job& job, const Settings& settings,
                     const Table& table, std::string_view purpose) {
  // The screen never holds more inputs than these.
  Schema held = job.schema;
  if (!method.teacher)
    held.inputs.resize(std::min(held.inputs.size(), settings.screen.most_inputs));
  const size_t capacity = sample_capacity(held, job.options.hardware.memory_budget());
  const Sample sample =
      draw_sample(job.schema, table, std::min(settings.race.sample_rows, capacity),
                  Random(job.options.seed).fork(purpose));
  return {sample.table, weighting_of(job.schema, sample, method.weights, method.balanced)};
}

/// Takes a share of the rows, dealt as a fold is, away from the others.
Part set_aside(const Plan& plan, Part& rows, size_t one_in, const Random& random) {
  const std::vector<size_t> folds =
      deal_into_folds(plan.schema, rows.table, plan.dependence, one_in, random);
  std::array<std::vector<size_t>, 2> sides;
  for (size_t row = 0; row < folds.size(); ++row) sides.at(folds[row] == 0 ? 1 : 0).push_back(row);
  Part aside{rows.table.select(sides[1]), rows.weighting};
  rows.table = rows.table.select(sides[0]);
  return aside;
}

void split_rows(Plan& plan, const AutomaticMethod& method, const Job& job,
                const Settings& settings) {
  const Random random(job.options.seed);
  Part rows = weighted_sample(method, job, settings, plan.table, "sample");
  if (method.groups) check_groups(rows.table, *method.groups);
  plan.streams = rows.table.rows() < plan.table.rows();
  // Rare events, and rows that depend on each other, are too few as evidence to spare any.
  if (loss_of(job.schema).link == Link::identity && !method.teacher && !plan.streams &&
      plan.dependence.validation == Validation::random &&
      rows.table.rows() >= settings.intervals.plenty_of_rows) {
    const size_t one_in = std::max(settings.intervals.rows_per_calibration_row,
                                   rows.table.rows() / settings.intervals.enough_calibration_rows);
    plan.calibration = set_aside(plan, rows, one_in, random.fork("calibration"));
  }
  switch (plan.dependence.validation) {
    case Validation::later_rows: plan.split = forward_validation(rows); break;
    case Validation::given: {
      const Table given = rows_with_targets(
          job.schema, conformed(job.schema, method.validation.value()), {}, Gaps::kept);
      plan.split =
          given_validation(rows, weighted_sample(method, job, settings, given, "validation"));
      break;
    }
    case Validation::random:
    case Validation::blocks:
    case Validation::groups:
      plan.split = cross_validation(plan.schema, rows, plan.dependence, random.fork("parts"));
  }
  plan.growth_split = thinned(job.schema, plan.split, settings.growth.rows, random.fork("growth"));
  plan.folds = plan.streams ? 1 : plan.split.folds_for(settings.race.held_out_rows);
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
  Plan plan = plan_for_dependence(method, job);
  split_rows(plan, method, job, settings);
  const Limits limits(method, job.options.max_units);
  plan.workload = {plan.split.parts[0].table.rows(),
                   plan.growth_split.rows(),
                   plan.schema.inputs.size(),
                   job.schema.outputs(),
                   limits.units(),
                   limits.parameters()};
  return plan;
}

Plan shuffled(Plan plan, const AutomaticMethod& method, const Job& job, const Settings& settings) {
  plan.dependence = {};
  split_rows(plan, method, job, settings);
  plan.folds = 1;
  return plan;
}

double negligible_loss(double loss, size_t rows, const ChoiceSettings& settings) {
  return loss * std::min(settings.most_negligible,
                         settings.negligible_per_root_row / std::sqrt(static_cast<double>(rows)));
}

double negligible_loss(const Plan& plan, double loss, double constant_loss,
                       const ChoiceSettings& settings) {
  const double usual = negligible_loss(loss, plan.table.rows(), settings);
  return plan.split.has_rare_events()
             ? std::clamp(settings.negligible_gain * (constant_loss - loss), 0.0, usual)
             : usual;
}

}  // namespace growmlp::automatic
