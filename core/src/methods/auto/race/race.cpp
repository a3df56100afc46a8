#include "methods/auto/race/race.hpp"

#include <algorithm>
#include <set>

#include "methods/auto/race/blend.hpp"
#include "methods/auto/race/growth.hpp"
#include "methods/auto/race/importance.hpp"
#include "methods/auto/race/recipe_race.hpp"
#include "methods/auto/screen/levels.hpp"
#include "methods/auto/select/finish.hpp"

namespace growmlp::automatic {
namespace {

using Kind = Candidate::Kind;
using Standing = Candidate::Standing;

bool found_nothing(const Growth* growth) {
  return growth != nullptr && growth->choice().kind == Kind::constant;
}

/// The baselines and a few units, on whichever encoding suits them. The asinh transform helps most
/// tables with heavy tails, but bends a law that was straight.
std::unique_ptr<Growth> start_growth(const Context& context, const Plan& plan,
                                     const Encodings& encodings, const Stages& stages,
                                     const Deadline& deadline) {
  const TimeShares& time = context.settings.time;
  std::unique_ptr<Growth> best;
  for (const auto& schema : {encodings.plain, encodings.asinh}) {
    // The linear model is the one to fall back on, so it gets time beyond this stage's share.
    auto growth = std::make_unique<Growth>(context, schema, plan.growth_split, plan.folds,
                                           deadline.at_share(time.growth));
    const bool races = stages.races(found_nothing(best.get()));
    const Deadline own = deadline.at_share(races ? time.narrow_growth : time.growth_alone);
    if (context.settings.growth.grows_layers && (stages.growth_is_cheap || !races))
      growth->grow_narrow(own);
    if (!best || growth->best().loss() < best->best().loss()) best = std::move(growth);
    if (*encodings.asinh == *encodings.plain || own.passed()) break;
  }
  return best;
}

/// `rival_loss` is that of the recipes' blend, or infinite if there is none.
void continue_growth(const Context& context, Growth& growth, const Stages& stages,
                     double rival_loss, const Deadline& deadline) {
  if (!context.settings.growth.grows_layers) return;
  // Where there is no noise, growth gains by orders of magnitude after a slow start.
  const auto outputs = static_cast<double>(growth.schema().outputs());
  const bool noiseless = !context.classifies() && rival_loss < context.settings.noiseless * outputs;
  if (growth.is_straight()) rival_loss = growth.linear().loss();
  const bool unrivalled = (noiseless && !growth.is_straight()) || !std::isfinite(rival_loss);
  if (unrivalled || stages.growth_is_cheap)
    growth.grow_wide(unrivalled ? INFINITY : rival_loss, deadline);
  growth.try_smooth_stack(rival_loss, deadline);
}

/// Growth heeds no directions, so its choice may have to give way to the best that is admitted.
const Candidate& admitted_choice(const Growth& growth, const Limits& limits) {
  if (limits.admits(growth.choice().model())) return growth.choice();
  return *std::ranges::min_element(growth.tried(), {}, [&](const Candidate& each) {
    return std::pair(!limits.admits(each.model()), each.loss());
  });
}

/// `first`, and then all else that growth tried, in reserve.
std::vector<Candidate> shortlist_of(Candidate first, const Growth& growth,
                                    const Candidate* original) {
  std::vector<Candidate> shortlist{std::move(first)};
  for (const Candidate& each : growth.tried()) {
    if (&each != original) shortlist.emplace_back(each).standing = Standing::reserve;
  }
  return shortlist;
}

std::vector<Importance> importances_of(const Context& context, const Split& split,
                                       Candidate grown) {
  grown.share = 1;
  // Growth has put the temperature into the networks.
  grown.held_out.inverse_temperature = 1;
  return held_out_importances(context, split, {&grown, 1});
}

RaceResult result_of_growth_alone(const Context& context, const Plan& plan, const Growth& growth) {
  const Candidate& choice = admitted_choice(growth, context.limits());
  const Candidate& best = growth.best();
  return {.shortlist = shortlist_of(choice, growth, &choice),
          .needs_students = false,
          .blend = {{best.kind, best.schema, {best.networks[best.best]}, 0, {}, {}, 1}},
          .held_out = best.held_out,
          .linear = growth.linear().held_out,
          .constant = growth.constant().held_out,
          .importances = importances_of(context, plan.growth_split, choice)};
}

RaceResult result_of_constant(const Context& context, const Plan& plan, const Encodings& encodings,
                              const Deadline& deadline) {
  Growth growth(context, encodings.plain, plan.growth_split, encodings.folds, deadline);
  // The constant reads no column, so every fold may judge it.
  Candidate constant =
      Growth(context, encodings.plain, plan.growth_split, plan.folds, deadline).constant();
  RaceResult result{{constant},       false, {}, constant.held_out, false, growth.linear().held_out,
                    constant.held_out};
  constant.share = 1;
  constant.networks = {constant.networks[constant.best]};
  constant.best = 0;
  result.blend = {constant};
  return result;
}

/// A network that has seen only the earlier rows of a series is out of date, and leaves the blend.
void drop_outdated_networks(const Context& context, const Plan& plan, std::span<Candidate> blend,
                            const Deadline& deadline) {
  for (Candidate& member : blend) {
    if (member.share == 0) continue;
    if (member.comes_from_growth()) {
      Candidate unscaled = member;
      unscaled.held_out.inverse_temperature = 1;
      member.networks = {{trained_on_all_rows(context, plan.split, unscaled, nullptr, deadline)}};
      member.best = 0;
    } else if (member.first_teacher == 0) {
      // The first fold lacks only the latest rows, so it stays if there is nothing newer.
      member.keep_members(0, 1);
    }
  }
}

/// How far a baseline may trail the blend, as a share of its loss. It saw only growth's sample, and
/// will gain on all the rows.
double baseline_tolerance(const Context& context, const Plan& plan, const Candidate& linear,
                          const RaceResult& raced) {
  const ChoiceSettings& settings = context.settings.choice;
  const size_t all = context.job.table.rows();
  const auto per_row = [&](size_t rows) {
    return static_cast<double>(linear.parameters()) / static_cast<double>(rows);
  };
  return negligible_loss(plan, 1, raced.constant.loss / raced.held_out.loss, settings) +
         std::clamp(4 * (per_row(plan.growth_split.rows()) - per_row(all)), 0.0,
                    settings.most_gain_from_all_rows);
}

/// Growth's choice is the best of many on few rows, so it must beat the students by a margin.
double cautious_loss(const Candidate& on_race_rows, const Evaluation& blended, double own_loss,
                     const ChoiceSettings& settings) {
  const PairedComparison pair(on_race_rows.held_out, blended);
  const double margin = std::min(pair.standard_error, settings.growth_margin * pair.first);
  return pair.second > 0 ? blended.loss * (pair.first + margin) / pair.second : own_loss;
}

/// Whether the blend is hardly more than grown networks, as where there is little noise.
bool growth_suffices(const Context& context, const Growth& growth,
                     std::span<const Candidate> blend) {
  double grown = 0;
  double all = 0;
  for (const Candidate& each : blend) {
    all += each.share;
    grown += each.comes_from_growth() ? each.share : 0;
  }
  return grown > context.settings.choice.growth_suffices * all && growth.choice().units() > 0 &&
         context.limits().admits(growth.choice().model());
}

RaceResult result_of_both(const Context& context, const Plan& plan, Growth& growth,
                          RecipeRace& recipes, std::vector<Candidate> members,
                          const Deadline& deadline) {
  const Candidate linear = growth.on_folds(growth.linear(), plan.folds, deadline);
  const Candidate constant = growth.on_folds(growth.constant(), plan.folds, deadline);
  RaceResult result{.ran_recipes = true,
                    .linear = members.emplace_back(recipes.on_own_rows(linear)).held_out,
                    .constant = recipes.on_own_rows(constant).held_out};
  for (const Candidate* leader : growth.leaders()) members.push_back(recipes.on_own_rows(*leader));
  result.held_out = blend(members, recipes.held_out(), context.settings.race.blend_picks);

  const double tolerance = baseline_tolerance(context, plan, linear, result);
  const auto suffices = [&](const Candidate& baseline) {
    return context.limits().admits(baseline.model()) &&
           !growth.measurably_worse(recipes.on_own_rows(baseline), result.held_out, tolerance);
  };
  // The linear model is one rival and not the best of many, so it need not be as far ahead. Rare
  // events are predicted in order to rank the rows, which a constant cannot do at all.
  const bool line_is_better =
      context.limits().admits(linear.model()) &&
      (plan.split.has_rare_events() || PairedComparison(constant.held_out, linear.held_out)
                                           .behind_by(context.settings.choice.linear_errors));
  const bool constant_suffices = suffices(constant) && !line_is_better;
  const Candidate* baseline = constant_suffices ? &constant : suffices(linear) ? &linear : nullptr;
  const Candidate& choice =
      baseline != nullptr ? *baseline : admitted_choice(growth, context.limits());
  result.shortlist = shortlist_of(choice, growth, &choice);
  result.grown_linear = (baseline != nullptr ? linear : growth.linear()).held_out;
  result.grown_constant = (baseline != nullptr ? constant : growth.constant()).held_out;
  if (baseline != nullptr) {
    result.shortlist[0].standing = Standing::sufficient;
  } else {
    result.shortlist[0].held_out.loss = cautious_loss(recipes.on_own_rows(choice), result.held_out,
                                                      choice.loss(), context.settings.choice);
  }
  result.needs_students = (baseline == nullptr || context.method.max_error) &&
                          !growth_suffices(context, growth, members);
  result.importances = result.needs_students ? held_out_importances(context, plan.split, members)
                                             : importances_of(context, plan.split, choice);
  if (result.needs_students && !plan.streams) {
    recipes.refit(members, deadline);
    if (plan.split.validation == Validation::later_rows)
      drop_outdated_networks(context, plan, members, deadline);
  }
  result.blend = std::move(members);
  return result;
}

RaceResult race_on(const Context& context, Plan plan, const Encodings& encodings,
                   const Deadline& deadline) {
  const Settings& settings = context.settings;
  if (!encodings.informative) return result_of_constant(context, plan, encodings, deadline);
  plan.folds = encodings.folds;
  plan.workload.inputs = encodings.plain->inputs.size();
  const Stages stages = plan_stages(plan.workload, settings);

  const auto growth = start_growth(context, plan, encodings, stages, deadline);
  const bool races = stages.races(found_nothing(growth.get()));
  if (races) context.progress.end_stage(deadline.at_share(settings.time.narrow_growth));

  std::optional<RecipeRace> recipes;
  std::vector<Candidate> members;
  if (races && !growth->is_exact() && !growth->is_straight()) {
    const Deadline own = deadline.at_share(settings.time.race);
    if (!own.passed())
      members = recipes.emplace(context, encodings.asinh, plan, stages.hidden_recipes).run(own);
    context.progress.end_stage(own);
  }
  const double recipes_loss =
      members.empty() ? INFINITY
                      : blend(members, recipes.value().held_out(), settings.race.blend_picks).loss;

  const Deadline own = deadline.at_share(races ? settings.time.growth : settings.time.growth_alone);
  continue_growth(context, *growth, stages, recipes_loss, own);
  RaceResult result = std::isfinite(recipes_loss) ? result_of_both(context, plan, *growth, *recipes,
                                                                   std::move(members), own)
                                                  : result_of_growth_alone(context, plan, *growth);
  result.growth_limit = growth->limit();
  context.progress.end_stage(own);
  return result;
}

void allow_for(double optimism, const LossEntry& loss, RaceResult& result) {
  const auto scale = [&](Evaluation& own) {
    own.error = std::min(own.error * optimism, loss.link == Link::softmax ? 1 : HUGE_VAL);
    if (own.log_loss) *own.log_loss *= optimism;
    own.usual_loss *= std::pow(optimism, loss.degree);
    for (double& error : own.errors) error *= optimism;
    for (double& residual : own.residuals) residual *= optimism;
  };
  scale(result.held_out);
  for (Candidate& each : result.shortlist) scale(each.held_out);
  scale(result.linear);
  scale(result.grown_linear);
}

}  // namespace

RaceResult race(const Context& context, Screened& screened, const Deadline& deadline) {
  auto& [plan, encodings] = screened;
  RaceResult result = race_on(context, plan, encodings, deadline);
  while (const auto wider = with_missed_columns(context, screened, result.split(plan),
                                                result.held_out, deadline)) {
    RaceResult again = race_on(context, plan, *wider, deadline);
    if (!(again.held_out.loss < result.held_out.loss)) break;
    result = std::move(again);
    encodings = *wider;
  }
  allow_for(encodings.optimism, loss_of(plan.schema), result);
  return result;
}

std::optional<double> shuffled_error(const Context& context, const Plan& plan,
                                     const Screened& screened, const RaceResult& raced,
                                     const Deadline& deadline) {
  const Validation validation = plan.dependence.validation;
  if (validation == Validation::random || deadline.passed()) return std::nullopt;
  // Such a fit would also read the groups' identifier, and the time.
  const auto names_in = [](const Schema& schema) {
    const std::vector<std::string> names = schema.input_columns();
    return std::set(names.begin(), names.end());
  };
  const std::set<std::string> planned = names_in(plan.schema);
  std::set<std::string> kept = names_in(*screened.encodings.plain);
  kept.insert(plan.doubtful_columns.begin(), plan.doubtful_columns.end());
  Plan random = shuffled(plan, context.method, context.job, context.settings);
  random.schema = context.job.schema;
  std::erase_if(random.schema.inputs, [&](const Variable& input) {
    return !kept.contains(input.name) &&
           (planned.contains(input.name) || context.method.max_inputs);
  });
  random = with_level_tables(context, std::move(random));
  const auto schema = with_asinh(random, random.schema);
  Growth growth(context, schema, random.growth_split, 1, deadline);
  if (!raced.ran_recipes) {
    growth.grow_narrow(deadline);
    return growth.best().held_out.error;
  }
  RecipeRace recipes(context, schema, random, true);
  return std::min(
      growth.linear().held_out.error,
      recipes.run_alone(context.settings.race.shuffled_recipe, deadline).held_out.error);
}

}  // namespace growmlp::automatic
