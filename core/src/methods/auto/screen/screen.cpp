#include "methods/auto/screen/screen.hpp"

#include <algorithm>

#include "engine/tile_reader.hpp"
#include "features/asinh_transform.hpp"
#include "methods/auto/race/recipe_race.hpp"
#include "methods/auto/screen/column_sets.hpp"
#include "methods/auto/screen/doubtful_columns.hpp"
#include "methods/auto/screen/levels.hpp"
#include "methods/auto/screen/limited_columns.hpp"

namespace growmlp::automatic {
namespace {

size_t size_of(const InputFlags& flags) { return std::ranges::count(flags, true); }

Evaluation constant_on_held_out_rows(const Plan& plan) {
  const Schema none = with_inputs(plan.schema, InputFlags(plan.schema.inputs.size()));
  const JoinedRows rows(none, plan.split.parts);
  const HeldOutRows held_out(none, rows, plan.folds, plan.split.validation);
  const std::vector<double> constant = loss_of(none).best_constant(rows);
  std::vector<double> outputs;
  for (size_t row = 0; row < held_out.rows(); ++row)
    outputs.insert(outputs.end(), constant.begin(), constant.end());
  return held_out.evaluate(outputs);
}

ColumnSet shared_by_all_folds(const ColumnSet& set) {
  return {std::vector(set.by_fold.size(), set.whole), set.whole};
}

/// The share of the variance that forward selection leaves.
double unexplained(const Scouting& scouting) {
  double left = 1;
  for (const ChosenInput& chosen : scouting.chosen.back()) left *= 1 - chosen.share;
  return left;
}

/// Of the sets that the scouts propose, from the widest down, the one with the least held-out loss.
Encodings best_columns(const Context& context, const Plan& plan, const ColumnSet& widest,
                       const Deadline& deadline) {
  const ScreenSettings& settings = context.settings.screen;
  const auto schema = with_asinh(plan, plan.schema);
  const Scouting scouting = scout(context, in_memory(JoinedRows(*schema, plan.split.parts)),
                                  *schema, std::span(plan.split.folds).first(plan.folds), deadline);
  std::vector<ColumnSet> sets{widest};
  for (const double share : settings.gain_shares) {
    ColumnSet set = set_at(context, *schema, scouting, share);
    const size_t size = size_of(set.whole);
    if (size > 0 && size < size_of(sets.back().whole)) sets.push_back(std::move(set));
  }
  const bool narrowed = size_of(widest.whole) < schema->inputs.size();
  Encodings encodings{std::make_shared<const Schema>(plan.schema), schema, plan.folds};
  if ((sets.size() == 1 && !narrowed) || deadline.passed()) return encodings;

  const Evaluation constant = constant_on_held_out_rows(plan);
  const auto is_informative = [&](const Evaluation& own) {
    return PairedComparison(constant, own).behind_by(context.settings.choice.linear_errors);
  };
  // Sets that are probed in one frame start from the same weights and batches, so that little else
  // tells them apart. A far smaller one is quicker in a frame of its own.
  const auto probe = [&](const ColumnSet& set, const ColumnSet& framing, const Recipe& recipe) {
    InputFlags frame = framing.united();
    if (3 * size_of(frame) > frame.size() || frame.size() <= settings.few_inputs)
      frame.assign(frame.size(), true);
    return RecipeRace(context, std::make_shared<const Schema>(with_inputs(*schema, frame)), plan,
                      true)
        .run_alone(recipe, deadline, set.within(frame).by_fold)
        .held_out;
  };
  const ColumnSet* chosen = sets.data();
  Evaluation on_all = probe(widest, widest, settings.probe);
  // Decay also guards against idle columns, and a probe with too little would gain from any cut.
  if (on_all.loss > settings.noisy * constant.loss && !narrowed) {
    const Evaluation decayed = probe(widest, widest, settings.decayed_probe);
    if (decayed.loss < on_all.loss) on_all = decayed;
  }
  Evaluation best = on_all;
  for (const ColumnSet& set : std::span(sets).subspan(1)) {
    const Evaluation own = probe(set, set, settings.probe);
    if (deadline.passed() || own.loss > (1 + settings.hopeless) * best.loss) break;
    if (own.loss < best.loss && is_informative(own) &&
        PairedComparison(on_all, own).behind_by(settings.least_gain))
      std::tie(chosen, best) = std::pair(&set, own);
  }
  // A probe that is far behind a straight line is no judge. The line's columns then stand if every
  // fold found the same ones, which a spectrum's near copies are not.
  const ColumnSet straight = set_at(context, *schema, scouting, 0);
  if (!context.classifies() &&
      unexplained(scouting) * static_cast<double>(schema->outputs()) <
          settings.coarse_probe * best.loss &&
      size_of(straight.whole) > 0 && !narrowed) {
    if (straight == shared_by_all_folds(straight)) {
      chosen = &straight;
    } else if (best.loss > settings.coarse_probe * on_all.loss) {
      chosen = sets.data();
    }
  }
  if (chosen == sets.data() && !narrowed) return encodings;
  encodings.plain = std::make_shared<const Schema>(with_inputs(plan.schema, chosen->whole));
  encodings.asinh = std::make_shared<const Schema>(with_inputs(*schema, chosen->whole));
  encodings.informative = chosen != sets.data() || is_informative(best);
  if (const ColumnSet shared = shared_by_all_folds(*chosen); shared != *chosen) {
    const Evaluation flattered = probe(shared, *chosen, settings.probe);
    const double ratio =
        context.classifies() ? best.loss / flattered.loss : best.error / flattered.error;
    if (std::isfinite(ratio)) encodings.optimism = std::max(ratio, 1.0);
  }
  return encodings;
}

/// The choices of `set`, which were made in `before`, for the inputs that the plan has now.
ColumnSet carried_over(const ColumnSet& set, const Schema& before, const Plan& plan) {
  std::map<std::string_view, size_t> places;
  for (size_t k = 0; k < before.inputs.size(); ++k) places.emplace(before.inputs[k].name, k);
  ColumnSet result = every_input(plan);
  for (size_t k = 0; k < result.whole.size(); ++k) {
    const size_t place = places.at(plan.schema.inputs[k].name);
    result.whole[k] = set.whole[place];
    for (size_t f = 0; f < plan.folds; ++f) result.by_fold[f][k] = set.by_fold[f][place];
  }
  return result;
}

}  // namespace

std::shared_ptr<const Schema> with_asinh(const Plan& plan, const Schema& schema) {
  const MemoryRows rows = in_memory(JoinedRows(schema, plan.growth_split.final_rows()));
  return std::make_shared<const Schema>(with_asinh_transforms(schema, rows));
}

Screened screen(const Context& context, Plan plan, const Deadline& deadline) {
  const ScreenSettings& settings = context.settings.screen;
  const Deadline own = deadline.at_share(context.settings.time.columns);
  const bool judges = !context.method.teacher && plan.workload.held_out_rows > 0;
  const Schema offered = plan.schema;
  const ColumnSet promising = judges && offered.inputs.size() > settings.most_inputs
                                  ? most_promising(context, plan)
                                  : every_input(plan);
  plan.schema = with_inputs(offered, promising.united());
  plan = with_level_tables(context, std::move(plan));
  plan.schema = without_idle_columns(context, plan, own);

  Encodings encodings{std::make_shared<const Schema>(plan.schema), {}, plan.folds};
  // A sample cannot tell which of a few columns all the rows will find a use for.
  if (judges && !(plan.streams && plan.schema.inputs.size() <= settings.few_inputs))
    encodings = best_columns(context, plan, carried_over(promising, offered, plan), own);
  if (context.method.max_inputs.value_or(SIZE_MAX) < encodings.plain->input_columns().size()) {
    Plan narrower = plan;
    narrower.schema = *encodings.plain;
    const Encodings wider = std::exchange(encodings, limited_columns(context, narrower, own));
    encodings.informative = encodings.informative && wider.informative;
    encodings.optimism = wider.optimism;
  }
  if (!encodings.asinh) encodings.asinh = with_asinh(plan, *encodings.plain);
  return {std::move(plan), std::move(encodings)};
}

std::optional<Encodings> with_missed_columns(const Context& context, const Screened& screened,
                                             const Split& split, const Evaluation& raced,
                                             const Deadline& deadline) {
  const ScreenSettings& settings = context.settings.screen;
  const auto& [plan, encodings] = screened;
  const size_t width = plan.schema.outputs();
  // Residuals that are alike in their neighbours would seem to be explained by any slow column.
  if (raced.residuals.empty() || split.validation != Validation::random ||
      encodings.plain->inputs.size() == plan.schema.inputs.size() || context.method.max_inputs ||
      !(raced.loss < settings.precise * static_cast<double>(width)) ||
      raced.loss < context.settings.growth.precise || deadline.passed())
    return std::nullopt;
  // The rows that were held out, in folds of their own, with the residuals for targets.
  constexpr size_t kFolds = 2;
  MemoryRows rows(plan.schema.inputs.size(), width);
  std::vector<double> scaled = raced.residuals;
  for (double& residual : scaled) residual /= std::sqrt(raced.loss);
  for_each_row(JoinedRows(plan.schema, split.parts), [&](auto inputs, auto, double weight, size_t) {
    const size_t row = rows.rows();
    if (row * width < scaled.size())
      rows.add(inputs, std::span(scaled).subspan(row * width, width), weight, row % (2 * kFolds));
  });
  Schema squared = plan.schema;
  squared.loss = Loss::squared;
  Scouting scouting = scout(context, rows, squared, std::array{~1U, ~2U}, deadline);
  std::erase_if(scouting.chosen.back(),
                [&](const ChosenInput& chosen) { return chosen.share < settings.least_missed; });
  InputFlags flags =
      set_at(context, plan.schema, scouting,
             scouting.explained > settings.least_missed ? settings.missed_gain_share : 0)
          .whole;
  for (size_t k = 0; k < flags.size(); ++k)
    flags[k] = flags[k] || std::ranges::count(encodings.plain->inputs, plan.schema.inputs[k]) > 0;
  if (size_of(flags) == encodings.plain->inputs.size()) return std::nullopt;
  Encodings wider = encodings;
  wider.plain = std::make_shared<const Schema>(with_inputs(plan.schema, flags));
  wider.asinh = with_asinh(plan, *wider.plain);
  return wider;
}

}  // namespace growmlp::automatic
