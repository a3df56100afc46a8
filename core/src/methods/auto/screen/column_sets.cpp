#include "methods/auto/screen/column_sets.hpp"

#include <numeric>

#include "methods/auto/plan/dependent_rows.hpp"
#include "support/ranking.hpp"
#include "trees/boosting.hpp"

namespace growmlp::automatic {
namespace {

/// The runs of inputs that are kept or left out together: a column's, or one number of a level.
std::vector<std::pair<size_t, size_t>> runs_of(const Schema& schema) {
  std::vector<std::pair<size_t, size_t>> runs;
  for (size_t k = 0; k < schema.inputs.size(); ++k) {
    if (k == 0 || schema.inputs[k].table || schema.inputs[k].name != schema.inputs[k - 1].name)
      runs.emplace_back(k, k);
    ++runs.back().second;
  }
  return runs;
}

/// With all of each run that has a flag, and the columns that the user wants kept.
InputFlags completed(const Context& context, const Schema& schema, InputFlags flags) {
  for (const auto& [first, end] : runs_of(schema)) {
    const auto begin = flags.begin() + static_cast<std::ptrdiff_t>(first);
    const auto last = flags.begin() + static_cast<std::ptrdiff_t>(end);
    if (std::count(begin, last, true) > 0 || is_kept(context.job, schema, schema.inputs[first]))
      std::fill(begin, last, true);
  }
  return flags;
}

/// Each of these, and then one of all the rows that they train on.
std::vector<Fold> centred_folds(const RowSource& rows, Task task,
                                std::span<const std::uint32_t> folds) {
  std::vector<Fold> all;
  std::uint32_t united = 0;
  for (const std::uint32_t parts : folds) {
    all.push_back(centred_fold(rows, task, parts));
    united |= parts;
  }
  all.push_back(centred_fold(rows, task, united));
  return all;
}

ColumnSet set_of(std::vector<InputFlags> flags) {
  InputFlags whole = std::move(flags.back());
  flags.pop_back();
  return {std::move(flags), std::move(whole)};
}

}  // namespace

InputFlags ColumnSet::united() const {
  InputFlags all = whole;
  for (const InputFlags& own : by_fold) {
    for (size_t k = 0; k < all.size(); ++k) all[k] = all[k] || own[k];
  }
  return all;
}

ColumnSet ColumnSet::within(const InputFlags& inputs) const {
  ColumnSet result{std::vector<InputFlags>(by_fold.size())};
  for (size_t k = 0; k < inputs.size(); ++k) {
    if (!inputs[k]) continue;
    result.whole.push_back(whole[k]);
    for (size_t f = 0; f < by_fold.size(); ++f) result.by_fold[f].push_back(by_fold[f][k]);
  }
  return result;
}

ColumnSet every_input(const Plan& plan) {
  const InputFlags all(plan.schema.inputs.size(), true);
  return {std::vector(plan.folds, all), all};
}

Schema with_inputs(Schema schema, const InputFlags& inputs) {
  const std::vector<std::string> before = schema.input_columns();
  std::vector<Variable> kept;
  for (size_t k = 0; k < inputs.size(); ++k) {
    if (inputs[k]) kept.push_back(std::move(schema.inputs[k]));
  }
  schema.inputs = std::move(kept);
  if (schema.offered_columns.empty() && schema.input_columns() != before)
    schema.offered_columns = before;
  return schema;
}

ColumnSet most_promising(const Context& context, const Plan& plan) {
  const ScreenSettings& settings = context.settings.screen;
  Schema targets_alone = plan.schema;
  targets_alone.inputs.clear();
  const std::vector<Fold> folds =
      centred_folds(JoinedRows(targets_alone, plan.split.parts), plan.schema.task,
                    std::span(plan.split.folds).first(plan.folds));
  const size_t count = std::clamp(plan.split.rows() / settings.rows_per_promising_input,
                                  settings.fewest_promising, settings.most_promising);
  std::vector<InputFlags> all;
  for (const auto& criteria : lone_criteria(JoinedRows(plan.schema, plan.split.parts), folds)) {
    InputFlags flags(criteria.size());
    const std::vector<size_t> order = largest_first(criteria);
    for (const size_t k : std::span(order).first(count)) flags[k] = true;
    // Their numbers are yet to be learned.
    for (size_t k = 0; k < flags.size(); ++k) flags[k] = flags[k] || plan.schema.inputs[k].table;
    all.push_back(completed(context, plan.schema, std::move(flags)));
  }
  return set_of(std::move(all));
}

Scouting scout(const Context& context, const RowSource& rows, const Schema& schema,
               std::span<const std::uint32_t> folds, const Deadline& deadline) {
  const ScreenSettings& settings = context.settings.screen;
  Scouting scouting{
      select_forward(rows, centred_folds(rows, schema.task, folds), settings.most_forward_steps)};
  scouting.gains.assign(folds.size() + 1, std::vector<double>(rows.inputs()));
  if (std::ranges::count(set_at(context, schema, scouting, 0).whole, false) == 0) return scouting;
  const LossEntry loss = loss_of(schema);
  const Boosted boosted = boost(
      BinnedRows(rows, settings.bins, context.random("bins")), folds, tree_loss(loss.objective),
      loss.best_constant(rows), settings.scout, context.job.threads(), context.random("scout"),
      [&](double /*loss*/, double /*gain*/) { return deadline.passed(); });
  scouting.explained = 1 - boosted.loss / boosted.first_loss;
  for (size_t f = 0; f < folds.size(); ++f) {
    scouting.gains[f] = boosted.gains[f];
    std::ranges::transform(scouting.gains.back(), boosted.gains[f], scouting.gains.back().begin(),
                           std::plus{});
  }
  return scouting;
}

ColumnSet set_at(const Context& context, const Schema& schema, const Scouting& scouting,
                 double share) {
  const std::vector<std::pair<size_t, size_t>> runs = runs_of(schema);
  std::vector<InputFlags> all;
  for (size_t f = 0; f < scouting.chosen.size(); ++f) {
    InputFlags flags(schema.inputs.size());
    for (const ChosenInput& chosen : scouting.chosen[f]) flags[chosen.input] = true;
    const double* gains = scouting.gains[f].data();
    std::vector<double> by_run;
    by_run.reserve(runs.size());
    for (const auto& [first, end] : runs)
      by_run.push_back(std::accumulate(gains + first, gains + end, 0.0));
    double wanted = share * std::accumulate(by_run.begin(), by_run.end(), 0.0);
    for (const size_t run : largest_first(by_run)) {
      if (!(wanted > 0)) break;
      flags[runs[run].first] = true;
      wanted -= by_run[run];
    }
    all.push_back(completed(context, schema, std::move(flags)));
  }
  return set_of(std::move(all));
}

}  // namespace growmlp::automatic
