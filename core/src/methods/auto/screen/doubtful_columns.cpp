#include "methods/auto/screen/doubtful_columns.hpp"

#include "methods/auto/plan/dependent_rows.hpp"
#include "methods/auto/race/growth.hpp"
#include "methods/auto/race/recipe_race.hpp"
#include "validation/counters.hpp"

namespace growmlp::automatic {
namespace {

/// The better of a linear model and a small network.
Evaluation quick_evaluation(const Context& context, const Plan& plan, const Schema& columns,
                            const Deadline& deadline) {
  const auto schema = std::make_shared<const Schema>(columns);
  Growth growth(context, schema, plan.split, plan.folds, deadline);
  const Candidate linear = growth.on_folds(growth.linear(), plan.folds, deadline);
  const Candidate network =
      RecipeRace(context, schema, plan, true).run_alone(context.settings.screen.probe, deadline);
  return (network.loss() < linear.loss() ? network : linear).held_out;
}

}  // namespace

Schema without_idle_columns(const Context& context, Plan plan, const Deadline& deadline) {
  Schema without = plan.schema;
  for (const std::string& column : plan.doubtful_columns) {
    if (may_leave_out(context.job, without, column)) without = without_column(without, column);
  }
  if (without == plan.schema || plan.workload.held_out_rows == 0) return plan.schema;
  plan.split = plan.growth_split;
  const Evaluation lacking = quick_evaluation(context, plan, without, deadline);
  const PairedComparison pair(lacking, quick_evaluation(context, plan, plan.schema, deadline));
  // Only later rows show that harm. On any others, the columns must help measurably.
  const bool helps = pair.behind_by(plan.split.validation == Validation::later_rows ? 0 : 2);
  if (helps || deadline.passed()) return plan.schema;
  for (const std::string& column : plan.doubtful_columns) {
    leave_out(context.job, plan.schema, column,
              "only tells when or whose a row is, and does not help on held-out rows");
  }
  return plan.schema;
}

}  // namespace growmlp::automatic
