#include "methods/auto/race/recipe_race.hpp"

#include <algorithm>
#include <numeric>

#include "engine/threads.hpp"
#include "features/capped_amounts.hpp"
#include "growth/pruning.hpp"
#include "methods/auto/race/blend.hpp"
#include "methods/auto/training/trainer.hpp"
#include "validation/windows.hpp"

namespace growmlp::automatic {

RecipeRace::RecipeRace(const Context& context, std::shared_ptr<const Schema> schema,
                       const Plan& plan, bool hidden_layers)
    : context_(context),
      schema_(std::move(schema)),
      plan_(plan),
      hidden_layers_(hidden_layers),
      rows_(rows_with_gaps(*schema_, plan.split.parts)),
      held_out_(*schema_, plan.split.parts, plan.folds, plan.split.validation),
      maker_(context, *schema_, rows_, plan.clocks),
      engine_(context.job.backend.load(rows_, nullptr)) {
  if (auto found = LogTarget::find(*schema_, rows_))
    log_target_ = std::make_shared<LogTarget>(std::move(*found));
  if (schema_->loss.kind == Loss::tweedie) capped_ = capped_amounts(rows_);
  for (size_t f = 0; f < plan.folds; ++f)
    predictors_.emplace_back(context, std::vector{plan.split.parts[f]});
}

/// Without numbers to bend, a recipe of curves and no layers is only the linear model.
bool RecipeRace::suits(const Recipe& recipe) const {
  return (recipe.hidden.empty() ? !maker_.distributions().curvable().empty() : hidden_layers_) &&
         (recipe.target != Recipe::Target::logarithm || log_target_) &&
         (recipe.target != Recipe::Target::capped || !capped_.empty());
}

Candidate RecipeRace::untrained(const Recipe& recipe) const {
  return {.kind = Candidate::Kind::recipe,
          .schema = schema_,
          .recipe = &recipe,
          .log_target = recipe.target == Recipe::Target::logarithm ? log_target_ : nullptr};
}

Trainee RecipeRace::new_member(const Candidate& candidate, const Random& random,
                               std::uint32_t parts) const {
  Trainee member =
      maker_.make(*candidate.recipe, rows_.rows(), random.fork(candidate.recipe->name));
  member.training_parts = parts;
  if (candidate.log_target) member.teacher_outputs = candidate.log_target->logarithms();
  if (candidate.recipe->target == Recipe::Target::capped) member.teacher_outputs = capped_;
  return member;
}

void RecipeRace::add_fold(Candidate& candidate, CurvedNetwork network) {
  const std::vector<double> outputs =
      predictors_[candidate.networks.size()].outputs(candidate, network);
  candidate.outputs.insert(candidate.outputs.end(), outputs.begin(), outputs.end());
  candidate.networks.push_back(std::move(network));
}

std::vector<Candidate> RecipeRace::run(const Deadline& deadline) {
  std::vector<Candidate> all;
  if (context_.job.table.rows() < context_.settings.race.most_raced_rows) all = run_folds(deadline);
  if (plan_.streams && hidden_layers_ && !deadline.passed())
    std::ranges::move(run_on_table(deadline), std::back_inserter(all));
  return all;
}

Boosted RecipeRace::boost_trees(double rival_loss, size_t threads,
                                const std::function<bool()>& stops) {
  const RaceSettings& settings = context_.settings.race;
  const LossEntry loss = loss_of(*schema_);
  const size_t numbers = std::max<size_t>(maker_.distributions().curvable().size(), 1);
  const size_t bins =
      std::clamp<size_t>(settings.tree_bins / numbers, settings.fewest_tree_bins, 256);
  return boost(binned_.emplace(rows_, bins, context_.random("bins")),
               std::span(plan_.split.folds).first(plan_.folds), tree_loss(loss.objective),
               loss.best_constant(rows_), settings.trees, threads, context_.random("trees"),
               [&](double least, double gain) {
                 return stops() ||
                        least - settings.rounds_ahead * gain > settings.hopeless_trees * rival_loss;
               });
}

Candidate RecipeRace::judged_trees(Boosted boosted) {
  Candidate candidate{.kind = Candidate::Kind::trees, .schema = schema_};
  for (size_t f = 0; f < plan_.folds; ++f) {
    std::ranges::copy(predictors_[f].outputs(*schema_, boosted.forests[f]),
                      std::back_inserter(candidate.outputs));
    candidate.forests.push_back(std::make_shared<const Forest>(std::move(boosted.forests[f])));
  }
  candidate.held_out = held_out_.evaluate(candidate.outputs);
  return candidate;
}

Candidate RecipeRace::run_alone(const Recipe& recipe, const Deadline& deadline,
                                std::span<const std::vector<bool>> inputs) {
  Candidate candidate = untrained(recipe);
  std::vector<Trainee> members;
  members.reserve(plan_.folds);
  for (size_t f = 0; f < plan_.folds; ++f) {
    members.push_back(
        new_member(candidate, context_.random("alone").fork(f), plan_.split.folds[f]));
    if (!inputs.empty()) keep_inputs(members.back().learned, inputs[f]);
  }
  train(context_, deadline, members, {[&]() -> Engine& { return *engine_; }});
  for (Trainee& member : members) add_fold(candidate, std::move(member.learned));
  candidate.held_out = held_out_.evaluate(candidate.outputs);
  return candidate;
}

/// Each goes on from the folds that it has run, up to `end`.
void RecipeRace::run_on_folds(std::span<Candidate* const> running, size_t end,
                              const Deadline& deadline) {
  std::vector<Trainee> members;
  for (const Candidate* candidate : running) {
    for (size_t f = candidate->networks.size(); f < end; ++f) {
      members.push_back(
          new_member(*candidate, context_.random("fold").fork(f), plan_.split.folds[f]));
    }
  }
  if (members.empty() || deadline.passed()) return;
  train(context_, deadline, members, {[&]() -> Engine& { return *engine_; }});
  // A later fold that was cut off would only spoil the earlier ones.
  if (!running[0]->networks.empty() && std::ranges::any_of(members, &Trainee::running)) return;
  Trainee* member = members.data();
  for (Candidate* candidate : running) {
    while (candidate->networks.size() < end) add_fold(*candidate, std::move((member++)->learned));
    candidate->held_out = held_out_.evaluate(candidate->outputs);
  }
  const Candidate* leader = *std::ranges::min_element(running, {}, &Candidate::loss);
  context_.progress.report(leader->units(), leader->held_out.error);
}

std::vector<Candidate> RecipeRace::longer_recipes(std::span<const Candidate> first) const {
  const RaceSettings& settings = context_.settings.race;
  const auto loss_by_name = [&](std::string_view name) {
    const auto found = std::ranges::find(first, name, [](auto& each) { return each.recipe->name; });
    return found == first.end() ? NAN : found->loss();
  };
  const double least = std::ranges::min_element(first, {}, &Candidate::loss)->loss();
  std::vector<Candidate> longer;
  for (const Recipe& recipe : settings.longer_recipes) {
    const double own = loss_by_name(recipe.follows);
    if (suits(recipe) && own <= settings.near_leader * least &&
        own * settings.lead_over_coarse < loss_by_name(settings.coarse_recipe))
      longer.push_back(untrained(recipe));
  }
  return longer;
}

std::vector<Candidate*> RecipeRace::survivors(std::span<Candidate> all) const {
  const RaceSettings& settings = context_.settings.race;
  std::vector<Candidate*> ranked(all.size());
  std::iota(ranked.begin(), ranked.end(), all.data());
  std::ranges::stable_sort(ranked, {}, &Candidate::loss);
  std::vector<Candidate*> kept;
  for (Candidate* each : ranked) {
    const bool contends =
        kept.size() < settings.survivors && !PairedComparison(each->held_out, ranked[0]->held_out)
                                                 .behind_by(settings.elimination_errors);
    if (contends || kept.empty() ||
        (each->is_steady() && std::ranges::none_of(kept, &Candidate::is_steady)))
      kept.push_back(each);
  }
  return kept;
}

std::vector<Candidate> RecipeRace::run_folds(const Deadline& deadline) {
  const RaceSettings& settings = context_.settings.race;
  // One fold of blocks or groups, or of a small table, is too little evidence to drop a recipe on.
  const Validation validation = plan_.split.validation;
  const bool one_is_little = validation == Validation::blocks || validation == Validation::groups ||
                             held_out_.start(1) < settings.first_held_out_rows;
  const auto run_first_folds = [&](std::vector<Candidate> all) {
    std::vector<Candidate*> running(all.size());
    std::iota(running.begin(), running.end(), all.data());
    run_on_folds(running, std::min<size_t>(one_is_little ? 2 : 1, plan_.folds), deadline);
    std::erase_if(all, [](const Candidate& each) { return each.networks.empty(); });
    return all;
  };
  std::vector<Candidate> all;
  for (const Recipe& recipe : plan_.split.event_share < settings.few_events
                                  ? settings.recipes_for_events
                                  : settings.recipes) {
    if (suits(recipe)) all.push_back(untrained(recipe));
  }
  all = run_first_folds(std::move(all));
  if (all.empty()) return all;
  const double rival_loss = blend(all, held_out_, settings.blend_picks).loss;
  const auto run_networks = [&] {
    std::ranges::move(run_first_folds(longer_recipes(all)), std::back_inserter(all));
    run_on_folds(survivors(all), plan_.folds, deadline);
  };
  if (!hidden_layers_ || settings.trees.most_trees == 0 || deadline.passed()) {
    run_networks();
    return all;
  }
  Boosted boosted;
  beside_training(context_, deadline, run_networks, [&](size_t threads, const auto& stops) {
    boosted = boost_trees(rival_loss, threads, stops);
  });
  all.push_back(judged_trees(std::move(boosted)));
  return all;
}

Candidate RecipeRace::on_own_rows(const Candidate& grown) {
  Candidate judged{
      .kind = grown.kind, .schema = grown.schema, .best = grown.best, .growth = grown.growth};
  for (const CurvedNetwork& network : grown.networks) add_fold(judged, network);
  judged.held_out = held_out_.evaluate(judged.outputs);
  return judged;
}

void RecipeRace::refit(std::span<Candidate> blend, const Deadline& deadline) {
  const RaceSettings& settings = context_.settings.race;
  // In time, each later fold has seen still fewer rows than the first.
  const bool in_time = plan_.split.validation == Validation::later_rows;
  const auto lacks_rows = [&](const Candidate& each) {
    return each.share > 0 && plan_.split.final_parts != plan_.split.folds[0] &&
           (in_time || each.members() < settings.enough_folds);
  };
  std::vector<Trainee> members;
  std::vector<Candidate*> owners;
  Candidate* trees = nullptr;
  for (Candidate& candidate : blend) {
    if (candidate.kind == Candidate::Kind::trees && lacks_rows(candidate)) trees = &candidate;
    if (candidate.kind != Candidate::Kind::recipe || !lacks_rows(candidate)) continue;
    Recipe further = *candidate.recipe;
    for (double* number : {&further.length, &further.decay, &further.curve_decay})
      *number *= settings.further_share;
    for (size_t k = 0; k < std::min(candidate.networks.size(), in_time ? 2 : SIZE_MAX); ++k) {
      const Random random = context_.random("refit").fork(k);
      Trainee& member =
          members.emplace_back(new_member(candidate, random, plan_.split.final_parts));
      if (!in_time) {
        member.learned = candidate.networks[k];
        member.schedule = maker_.schedule_of(further, rows_.rows());
      }
      owners.push_back(&candidate);
    }
  }
  if (deadline.passed()) return;
  const auto run_networks = [&] {
    if (!members.empty())
      train(context_, deadline, members, {[&]() -> Engine& { return *engine_; }});
  };
  beside_training(context_, deadline, run_networks, [&](size_t threads, const auto& stops) {
    if (trees == nullptr) return;
    const LossEntry loss = loss_of(*schema_);
    const Forest& first = *trees->forests[0];
    Boosting boosting = settings.trees;
    boosting.most_trees = first.trees.size();
    // The latest rows of a series may need splits of their own.
    std::vector<Forest> forests =
        in_time ? boost(*binned_, {&plan_.split.final_parts, 1}, tree_loss(loss.objective),
                        first.start, boosting, threads, context_.random("trees"),
                        [&](double, double) { return stops(); })
                      .forests
                : std::vector<Forest>(trees->forests.size());
    parallel_for(threads, in_time ? 0 : forests.size(), [&](size_t k, size_t /*thread*/) {
      forests[k] =
          with_new_leaves(*trees->forests[k], *binned_, plan_.split.final_parts,
                          tree_loss(loss.objective), boosting, context_.random("leaves").fork(k));
    });
    if (stops()) return;
    trees->first_teacher = trees->forests.size();
    for (Forest& forest : forests)
      trees->forests.push_back(std::make_shared<const Forest>(std::move(forest)));
  });
  for (size_t k = 0; k < members.size(); ++k) {
    if (members[k].running() || members[k].failed()) continue;
    if (owners[k]->first_teacher == 0) owners[k]->first_teacher = owners[k]->networks.size();
    owners[k]->networks.push_back(std::move(members[k].learned));
  }
}

std::vector<Candidate> RecipeRace::run_on_table(const Deadline& deadline) {
  engine_.reset();
  const Job& job = context_.job;
  std::vector<Candidate> streamed;
  std::vector<Trainee> members;
  for (const Recipe& recipe : context_.settings.race.streamed_recipes) {
    streamed.push_back(untrained(recipe));
    members.push_back(
        maker_.make(recipe, job.table.rows(), context_.random("stream").fork(members.size())));
  }
  const std::vector<bool> held_out = rows_held_out(plan_.split, plan_.table);
  // A GPU that can hold all the rows gets them once, as one window.
  const size_t all = job.table.rows() - std::ranges::count(held_out, true);
  const size_t row_bytes = sizeof(double) * (rows_.inputs() + rows_.targets() + 3);
  bool whole = all <= std::min<size_t>(job.backend.accelerator_bytes() / row_bytes, INT32_MAX);
  if (job.cluster != nullptr) whole = !job.cluster->any(!whole);
  std::optional<Windows> windows;
  const auto cut_windows = [&] {
    windows.emplace(plan_.table, held_out, whole ? all : plan_.split.rows(),
                    context_.random("windows"));
  };
  cut_windows();
  const Weighting weighting =
      weighting_of(*schema_, {job.table}, context_.method.weights, context_.method.balanced);
  std::optional<TableRows> window;
  std::unique_ptr<Engine> engine;
  const auto next_window = [&]() -> Engine& {
    if (whole && engine && job.backend.name() == "cuda") return *engine;
    // The GPU has failed, and the CPU must not hold them all.
    if (whole && engine) {
      whole = false;
      cut_windows();
    }
    engine.reset();
    window.emplace(*schema_, windows->next(), TableRows::Targets::with_gaps, weighting);
    return *(engine = job.backend.load(*window, nullptr));
  };
  train(context_, deadline, members,
        {next_window, whole ? 0 : windows->rows() / members[0].schedule.batch_rows + 1});
  for (size_t k = 0; k < members.size(); ++k) {
    add_fold(streamed[k], std::move(members[k].learned));
    streamed[k].held_out = held_out_.evaluate(streamed[k].outputs);
  }
  return streamed;
}

}  // namespace growmlp::automatic
