#include "methods/auto/race.hpp"

#include <algorithm>
#include <numeric>

#include "validation/windows.hpp"

namespace growmlp::automatic {

Race::Race(Session& session, const Schema& schema, const Split& split, size_t folds)
    : session_(session),
      schema_(schema),
      split_(split),
      rows_(schema, split.parts),
      held_out_(schema, rows_, folds, split.in_time),
      maker_(session, schema, rows_),
      log_target_(LogTarget::find(schema, rows_)),
      engine_(session.job().backend.load(rows_, nullptr)) {
  for (size_t f = 0; f < folds; ++f) predictors_.emplace_back(session, std::vector{split.parts[f]});
}

/// Without numbers to bend, a recipe of curves and no layers is only the linear model.
bool Race::suits(const Recipe& recipe) const {
  return (recipe.hidden.empty() ? !maker_.distributions().curvable().empty()
                                : !session_.has_few_units()) &&
         (!recipe.log_target || log_target_);
}

Trainee Race::new_member(const Contestant& contestant, const Random& random,
                         std::uint32_t parts) const {
  Trainee member =
      maker_.make(*contestant.recipe, rows_.rows(), random.fork(contestant.recipe->name));
  member.training_parts = parts;
  if (contestant.log_target != nullptr)
    member.teacher_outputs = contestant.log_target->logarithms();
  return member;
}

void Race::add_fold(Contestant& contestant, CurvedNetwork network) {
  Predictor& predictor = predictors_[contestant.networks.size()];
  std::vector<double> outputs = predictor.outputs(schema_, network);
  if (contestant.log_target != nullptr) contestant.log_target->undo(outputs);
  contestant.outputs.insert(contestant.outputs.end(), outputs.begin(), outputs.end());
  contestant.networks.push_back(std::move(network));
}

void Race::run() {
  const size_t folds = held_out_.folds();
  for (const Recipe& recipe : session_.settings().race.recipes) {
    if (!suits(recipe)) continue;
    running_.push_back(contestants_.size());
    contestants_.push_back({&recipe, &schema_});
    if (recipe.log_target) contestants_.back().log_target = &log_target_.value();
  }
  while (folds_run_ < folds && !running_.empty() && !session_.out_of_time()) {
    // After two rounds of elimination, all the other folds train together.
    const size_t end = folds_run_ < 2 && !session_.settings().together ? folds_run_ + 1 : folds;
    std::vector<Trainee> members;
    for (const size_t index : running_) {
      for (size_t f = folds_run_; f < end; ++f) {
        members.push_back(
            new_member(contestants_[index], session_.random("fold").fork(f), split_.folds[f]));
      }
    }
    session_.train(members, {[&]() -> Engine& { return *engine_; }});
    // A later fold that was cut off would only spoil the earlier ones.
    if (folds_run_ > 0 && std::ranges::any_of(members, &Trainee::running)) break;
    Trainee* member = members.data();
    for (const size_t index : running_) {
      Contestant& contestant = contestants_[index];
      for (size_t f = folds_run_; f < end; ++f)
        add_fold(contestant, std::move((member++)->learned));
      contestant.held_out = held_out_.evaluate(contestant.outputs);
    }
    folds_run_ = end;
    eliminate();
  }
  std::erase_if(contestants_, [](const Contestant& each) { return each.networks.empty(); });
}

void Race::eliminate() {
  const RaceSettings& settings = session_.settings().race;
  std::ranges::stable_sort(running_, {},
                           [&](size_t index) { return contestants_[index].held_out.loss; });
  const Contestant& leader = contestants_[running_[0]];
  session_.report(std::reduce(leader.recipe->hidden.begin(), leader.recipe->hidden.end()),
                  leader.held_out.error);
  running_.resize(std::min(running_.size(), settings.survivors + (folds_run_ == 1 ? 1 : 0)));
  const auto behind = [&](size_t index) {
    return PairedComparison(contestants_[index].held_out, leader.held_out)
        .behind_by(settings.elimination_errors);
  };
  running_.erase(std::remove_if(running_.begin() + 1, running_.end(), behind), running_.end());
}

Contestant Race::evaluate(const Schema& schema, const Trial& trial) {
  Contestant contestant{nullptr, &schema};
  for (const Network& network : trial.networks) {
    Engine& engine = predictors_[contestant.networks.size()].engine(schema);
    const std::vector<double> outputs = engine.forward(network, network.shape.hidden().size());
    contestant.outputs.insert(contestant.outputs.end(), outputs.begin(), outputs.end());
    contestant.networks.push_back({network});
  }
  contestant.held_out = held_out_.evaluate(contestant.outputs);
  return contestant;
}

void Race::refit() {
  std::vector<Trainee> members;
  std::vector<Contestant*> owners;
  double shares = 0;
  for (const Contestant& contestant : contestants_) shares += contestant.share;
  for (Contestant& contestant : contestants_) {
    if (contestant.recipe == nullptr) continue;
    const auto count = static_cast<size_t>(std::lround(
        contestant.share / shares * static_cast<double>(session_.settings().race.refits)));
    for (size_t k = 0; k < count; ++k) {
      members.push_back(
          new_member(contestant, session_.random("refit").fork(k), split_.final_parts));
      owners.push_back(&contestant);
    }
  }
  if (members.empty() || session_.out_of_time()) return;
  session_.train(members, {[&]() -> Engine& { return *engine_; }});
  for (size_t k = 0; k < members.size(); ++k) {
    if (!members[k].running() && !members[k].failed())
      owners[k]->networks.push_back(std::move(members[k].learned));
  }
}

void Race::train_on_table() {
  if (session_.has_few_units() || session_.out_of_time()) return;
  engine_.reset();
  const Job& job = session_.job();
  std::vector<Contestant> streamed;
  std::vector<Trainee> members;
  for (const Recipe& recipe : session_.settings().race.streamed_recipes) {
    streamed.push_back({&recipe, &schema_});
    members.push_back(
        maker_.make(recipe, job.table.rows(), session_.random("stream").fork(members.size())));
  }
  const std::vector<bool> held_out = rows_held_out(split_, job.table);
  // A GPU that can hold all the rows gets them once, as one window.
  const size_t all = job.table.rows() - std::ranges::count(held_out, true);
  const size_t row_bytes = sizeof(double) * (rows_.inputs() + rows_.targets() + 3);
  const bool whole =
      all <= std::min<size_t>(job.backend.accelerator_bytes() / row_bytes, INT32_MAX);
  Windows windows(job.table, held_out, whole ? all : split_.rows(), session_.random("windows"));
  const Weighting weighting =
      weighting_of(schema_, {job.table}, session_.method().weights, session_.method().balanced);
  std::optional<TableRows> window;
  std::unique_ptr<Engine> engine;
  const auto next_window = [&]() -> Engine& {
    if (whole && engine) return *engine;
    engine.reset();
    window.emplace(schema_, windows.next(), TableRows::Targets::read, weighting);
    return *(engine = job.backend.load(*window, nullptr));
  };
  session_.train(members,
                 {next_window, whole ? 0 : windows.rows() / members[0].schedule.batch_rows + 1});
  for (size_t k = 0; k < members.size(); ++k) {
    add_fold(streamed[k], std::move(members[k].learned));
    streamed[k].held_out = held_out_.evaluate(streamed[k].outputs);
    contestants_.push_back(std::move(streamed[k]));
  }
}

}  // namespace growmlp::automatic
