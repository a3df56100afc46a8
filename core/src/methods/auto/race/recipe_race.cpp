#include "methods/auto/race/recipe_race.hpp"

#include <algorithm>
#include <numeric>

#include "growth/pruning.hpp"
#include "methods/auto/training/trainer.hpp"
#include "validation/windows.hpp"
#include "features/capped_amounts.hpp"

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

Boosted RecipeRace::boost_trees(std::span<const std::uint32_t> folds, size_t most_trees,
                                double rival_loss, const Deadline& deadline) const {
  const RaceSettings& settings = context_.settings.race;
  const LossEntry loss = loss_of(*schema_);
  Boosting boosting = settings.trees;
  boosting.most_trees = most_trees;
  const size_t numbers = std::max<size_t>(maker_.distributions().curvable().size(), 1);
  const size_t bins =
      std::clamp<size_t>(settings.tree_bins / numbers, settings.fewest_tree_bins, 256);
  return boost(BinnedRows(rows_, bins, context_.random("bins")), folds, tree_loss(loss.objective),
               loss.best_constant(rows_), boosting, context_.job.threads(),
               context_.random("trees"), [&](double least, double gain) {
                 return deadline.passed() ||
                        least - settings.rounds_ahead * gain > settings.hopeless_trees * rival_loss;
               });
}

Candidate RecipeRace::run_trees(double rival_loss, const Deadline& deadline) {
  Candidate candidate{.kind = Candidate::Kind::trees, .schema = schema_};
  Boosted boosted = boost_trees(std::span(plan_.split.folds).first(plan_.folds),
                                context_.settings.race.trees.most_trees, rival_loss, deadline);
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

std::vector<Candidate> RecipeRace::run_folds(const Deadline& deadline) {
  std::vector<Candidate> all;
  const RaceSettings& settings = context_.settings.race;
  for (const Recipe& recipe : plan_.split.event_share < settings.few_events
                                  ? settings.recipes_for_events
                                  : settings.recipes) {
    if (suits(recipe)) all.push_back(untrained(recipe));
  }
  std::vector<Candidate*> running(all.size());
  std::iota(running.begin(), running.end(), all.data());
  // One fold of blocks or groups is too little evidence to drop a recipe on.
  const Validation validation = plan_.split.validation;
  const size_t first_folds =
      validation == Validation::blocks || validation == Validation::groups ? 2 : 1;
  for (size_t done = 0; done < plan_.folds && !running.empty() && !deadline.passed();) {
    // After two folds, all the others train together.
    const size_t end = done < 2 && !context_.settings.together
                           ? std::min(done + first_folds, plan_.folds)
                           : plan_.folds;
    std::vector<Trainee> members;
    for (const Candidate* candidate : running) {
      for (size_t f = done; f < end; ++f) {
        members.push_back(
            new_member(*candidate, context_.random("fold").fork(f), plan_.split.folds[f]));
      }
    }
    train(context_, deadline, members, {[&]() -> Engine& { return *engine_; }});
    // A later fold that was cut off would only spoil the earlier ones.
    if (done > 0 && std::ranges::any_of(members, &Trainee::running)) break;
    Trainee* member = members.data();
    for (Candidate* candidate : running) {
      for (size_t f = done; f < end; ++f) add_fold(*candidate, std::move((member++)->learned));
      candidate->held_out = held_out_.evaluate(candidate->outputs);
    }
    done = end;
    eliminate(running, done);
  }
  std::erase_if(all, [](const Candidate& each) { return each.networks.empty(); });
  return all;
}

void RecipeRace::eliminate(std::vector<Candidate*>& running, size_t folds_run) const {
  const RaceSettings& settings = context_.settings.race;
  std::ranges::stable_sort(running, {}, &Candidate::loss);
  const Candidate& leader = *running[0];
  context_.progress.report(leader.units(), leader.held_out.error);
  std::vector<Candidate*> kept;
  for (Candidate* each : running) {
    const bool contends =
        kept.size() < settings.survivors + (folds_run == 1 ? 1 : 0) &&
        !PairedComparison(each->held_out, leader.held_out).behind_by(settings.elimination_errors);
    if (contends || each == &leader ||
        (each->is_steady() && std::ranges::none_of(kept, &Candidate::is_steady)))
      kept.push_back(each);
  }
  running = std::move(kept);
}

Candidate RecipeRace::on_own_rows(const Candidate& grown) {
  Candidate judged{
      .kind = grown.kind, .schema = grown.schema, .best = grown.best, .growth = grown.growth};
  for (const CurvedNetwork& network : grown.networks) add_fold(judged, network);
  judged.held_out = held_out_.evaluate(judged.outputs);
  return judged;
}

void RecipeRace::refit(std::span<Candidate> blend, const Deadline& deadline) {
  std::vector<Trainee> members;
  std::vector<Candidate*> owners;
  double shares = 0;
  for (const Candidate& candidate : blend) shares += candidate.share;
  for (Candidate& candidate : blend) {
    if (candidate.kind == Candidate::Kind::trees && candidate.share > 0 &&
        (plan_.folds < 3 || plan_.split.validation == Validation::later_rows)) {
      Boosted boosted = boost_trees({&plan_.split.final_parts, 1},
                                    candidate.forests[0]->trees.size(), INFINITY, deadline);
      if (!deadline.passed())
        candidate.forests.push_back(std::make_shared<const Forest>(std::move(boosted.forests[0])));
    }
    if (candidate.kind != Candidate::Kind::recipe) continue;
    const auto count = static_cast<size_t>(
        std::lround(candidate.share / shares * static_cast<double>(context_.settings.race.refits)));
    for (size_t k = 0; k < count; ++k) {
      members.push_back(
          new_member(candidate, context_.random("refit").fork(k), plan_.split.final_parts));
      owners.push_back(&candidate);
    }
  }
  if (members.empty() || deadline.passed()) return;
  train(context_, deadline, members, {[&]() -> Engine& { return *engine_; }});
  for (size_t k = 0; k < members.size(); ++k) {
    if (!members[k].running() && !members[k].failed())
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
  const bool whole =
      all <= std::min<size_t>(job.backend.accelerator_bytes() / row_bytes, INT32_MAX);
  Windows windows(plan_.table, held_out, whole ? all : plan_.split.rows(),
                  context_.random("windows"));
  const Weighting weighting =
      weighting_of(*schema_, {job.table}, context_.method.weights, context_.method.balanced);
  std::optional<TableRows> window;
  std::unique_ptr<Engine> engine;
  const auto next_window = [&]() -> Engine& {
    if (whole && engine) return *engine;
    engine.reset();
    window.emplace(*schema_, windows.next(), TableRows::Targets::with_gaps, weighting);
    return *(engine = job.backend.load(*window, nullptr));
  };
  train(context_, deadline, members,
        {next_window, whole ? 0 : windows.rows() / members[0].schedule.batch_rows + 1});
  for (size_t k = 0; k < members.size(); ++k) {
    add_fold(streamed[k], std::move(members[k].learned));
    streamed[k].held_out = held_out_.evaluate(streamed[k].outputs);
  }
  return streamed;
}

}  // namespace growmlp::automatic
