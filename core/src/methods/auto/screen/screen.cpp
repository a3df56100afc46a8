#include "methods/auto/screen/screen.hpp"

#include <algorithm>

#include "engine/tile_reader.hpp"
#include "features/asinh_transform.hpp"
#include "methods/auto/screen/best_columns.hpp"
#include "methods/auto/screen/column_sets.hpp"
#include "methods/auto/screen/doubtful_columns.hpp"
#include "methods/auto/screen/levels.hpp"
#include "methods/auto/screen/limited_columns.hpp"

namespace growmlp::automatic {
namespace {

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
  if (loss_of(plan.schema).objective != Objective::squared_error || raced.residuals.empty() ||
      split.validation != Validation::random ||
      encodings.plain->inputs.size() == plan.schema.inputs.size() || context.method.max_inputs ||
      !(raced.loss < settings.precise * static_cast<double>(width)) ||
      raced.loss < context.settings.growth.precise || deadline.passed())
    return std::nullopt;
  // The rows that were held out, in folds of their own, with the residuals for targets.
  constexpr size_t kFolds = 2;
  MemoryRows rows(plan.schema.inputs.size(), width);
  std::vector<double> scaled = raced.residuals;
  for (double& residual : scaled)
    residual = std::isnan(residual) ? 0 : residual / std::sqrt(raced.loss);
  for_each_row(JoinedRows(plan.schema, split.parts), [&](auto inputs, auto, double weight, size_t) {
    const size_t row = rows.rows();
    if (row * width < scaled.size())
      rows.add(inputs, std::span(scaled).subspan(row * width, width), weight, row % (2 * kFolds));
  });
  Scouting scouting = scout(context, rows, plan.schema, std::array{~1U, ~2U}, deadline);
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
