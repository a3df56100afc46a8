// The stages of the default fit, in order. docs/default-fit.md gives the reasons.
#include "methods/auto/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "features/asinh_transform.hpp"
#include "methods/auto/column_choice.hpp"
#include "methods/auto/finalists.hpp"
#include "methods/auto/finish.hpp"
#include "methods/auto/growth.hpp"
#include "methods/auto/made_up_rows.hpp"
#include "methods/auto/own_teacher.hpp"
#include "methods/auto/race.hpp"
#include "methods/auto/stand_ins.hpp"
#include "methods/auto/students.hpp"
#include "model/assembly.hpp"
#include "trust/monotone.hpp"
#include "validation/time_order.hpp"

namespace growmlp::automatic {
namespace {

Split split_rows(const Session& session) {
  const AutomaticMethod& method = session.method();
  const Job& job = session.job();
  const auto weighted = [&](const Sample& sample) {
    return Part{sample.table, weighting_of(job.schema, sample, method.weights, method.balanced)};
  };
  const size_t most = std::min(session.settings().race.sample_rows, job.capacity());
  const Part rows = weighted(job.sample(most));
  if (method.order) return forward_validation(rows);
  if (!method.validation)
    return cross_validation(job.schema, rows, method.groups, session.random("parts"));
  const Table given = rows_with_targets(job.schema, conformed(job.schema, *method.validation));
  return given_validation(
      rows, weighted(draw_sample(job.schema, given, most, session.random("validation"))));
}

class Search {
 public:
  Search(const AutomaticMethod& method, const Job& job, const Settings& settings)
      : method_(method),
        job_(job),
        settings_(settings),
        session_(method, job, settings),
        split_(split_rows(session_)),
        streams_(split_.training_rows() < job.table.rows()),
        folds_(streams_ ? 1 : split_.folds_for(settings.race.held_out_rows)),
        growth_split_(
            thinned(job.schema, split_, settings.growth.rows, session_.random("growth"))) {
    session_.allow(settings_.time.columns);
    plain_ = most_useful_columns(session_, growth_split_, method.max_inputs.value_or(SIZE_MAX));
    asinh_ =
        with_asinh_transforms(plain_, in_memory(JoinedRows(plain_, growth_split_.final_rows())));
  }

  Outcome run() {
    if (method_.teacher) return imitate();
    start_growth();
    const bool exact = growth_->best().loss() < kExactLoss;
    if (races() && !exact) run_race();
    if (settings_.growth.grows_layers) {
      session_.allow(races() ? settings_.time.growth : settings_.time.growth_alone);
      // Where there is no noise, growth gains by orders of magnitude after a slow start.
      const double rival = teacher_ ? teacher_->loss : INFINITY;
      const bool noiseless = !session_.classifies() &&
                             rival < settings_.noiseless * static_cast<double>(plain_.outputs());
      const bool unbounded = !teacher_ || noiseless || session_.resumes_growth();
      if (unbounded || growth_is_cheap()) growth_->grow_wide(unbounded ? INFINITY : rival);
      growth_->try_smooth_stack(rival);
    }
    const Trial linear = growth_->on_folds(growth_->linear(), teacher_ ? folds_ : 0);
    const Trial constant = growth_->on_folds(growth_->constant(), teacher_ ? folds_ : 0);
    if (teacher_) complete_teacher(linear);
    const Trial* simple = simplest_that_suffices(constant, linear);
    add_grown_finalists(simple);
    if (teacher_ && (simple == nullptr || method_.max_error) && !growth_suffices()) add_students();

    // A user whose limit binds has said how small is small enough, and wants the best within it.
    const bool binds = std::isfinite(least_loss_over_limit_);
    const Finalist& chosen = choose(
        finalists_, binds ? 0 : negligible(teacher_ ? teacher_->loss : 0), method_.max_error);
    Outcome outcome = conclude(chosen);
    if (split_.parts[0].table.rows() == 0) {
      job_.warn(
          "No class has a second row, so none can be held out and the error is unknown. Is this "
          "the right target?");
    } else {
      if (!session_.classifies()) add_residuals(outcome.model, stand_ins());
      outcome.estimates = {chosen.error, linear.held_out.error, chosen.log_loss,
                           teacher_ ? teacher_->error : growth_->best().held_out.error};
    }
    return outcome;
  }

 private:
  size_t parameter_limit() const { return session_.size_limit().parameters(); }

  bool constrained() const { return std::ranges::any_of(plain_.inputs, &Variable::direction); }

  Model model_of(const Trial& trial) const {
    return {growth_->schema(), trial.networks[trial.best_fold]};
  }

  /// With no race, the best grown network stands for the teacher.
  StandIns stand_ins() {
    const Trial& best = growth_->best();
    if (teacher_) {
      return make_stand_ins(
          session_, asinh_, split_,
          final_residuals(session_, asinh_, split_, teacher_->residuals, race_->contestants()),
          [&](Predictor& rows) { return rows.outputs(race_->contestants()); });
    }
    return make_stand_ins(
        session_, asinh_, growth_split_, best.held_out.residuals, [&](Predictor& rows) {
          const Network& network = best.networks[best.best_fold];
          return rows.engine(growth_->schema()).forward(network, network.shape.hidden().size());
        });
  }

  /// A loss this close to another is not worth a larger network. More rows can measure less.
  double negligible(double loss) const {
    const auto rows = static_cast<double>(job_.table.rows());
    return loss * std::min(settings_.choice.most_negligible,
                           settings_.choice.negligible_per_root_row / std::sqrt(rows));
  }

  bool growth_is_stuck() const {
    return job_.options.max_units != 0 && growth_ &&
           growth_->choice().parameters() == plain_.outputs();
  }

  /// Within a very tight limit, growth alone does as well, unless it finds nothing or even two
  /// units read too much.
  bool races() const {
    const size_t two_units = 2 * (plain_.inputs.size() + 1) + 3 * plain_.outputs();
    return !settings_.race.recipes.empty() && split_.parts[0].table.rows() > 0 &&
           plain_.inputs.size() <= settings_.race.most_inputs &&
           (!session_.has_few_units() || growth_is_stuck()) &&
           parameter_limit() > 2 * plain_.outputs() + 2 &&
           (parameter_limit() >= settings_.students.fewest_parameters ||
            parameter_limit() < two_units);
  }

  bool growth_is_cheap() const {
    return growth_split_.rows() * (plain_.inputs.size() + plain_.outputs()) <=
               settings_.growth.most_numbers ||
           !races() || session_.resumes_growth();
  }

  /// The asinh transform helps most tables with heavy tails, but bends a law that was straight.
  void start_growth() {
    for (const Schema* schema : {&plain_, &asinh_}) {
      if (growth_ && (asinh_ == plain_ || session_.out_of_time())) break;
      // The linear model is the one to fall back on, so it gets time beyond the stage's share.
      session_.allow(settings_.time.growth);
      auto growth = std::make_unique<Growth>(session_, *schema, growth_split_, folds_);
      session_.allow(races() ? settings_.time.narrow_growth : settings_.time.growth_alone);
      if (settings_.growth.grows_layers && growth_is_cheap()) growth->grow_narrow();
      if (!growth_ || growth->best().loss() < growth_->best().loss()) growth_ = std::move(growth);
    }
  }

  void run_race() {
    session_.allow(settings_.time.race);
    if (session_.out_of_time()) return;
    race_.emplace(session_, asinh_, split_, folds_);
    if (job_.table.rows() < settings_.race.most_raced_rows) race_->run();
    if (streams_) race_->train_on_table();
    if (race_->contestants().empty()) return;
    teacher_ = blend(race_->contestants(), race_->held_out(), settings_.race.blend_picks);
    if (!std::isfinite(teacher_->loss)) teacher_.reset();
  }

  /// The linear model and the best grown networks join the blend.
  void complete_teacher(const Trial& linear) {
    race_->enter(growth_->schema(), linear);
    for (const Trial* trial : growth_->leaders()) race_->enter(growth_->schema(), *trial);
    teacher_ = blend(race_->contestants(), race_->held_out(), settings_.race.blend_picks);
  }

  /// The trial, as it does on the race's held-out rows.
  Trial beside_teacher(Trial trial) {
    trial.held_out = race_->evaluate(growth_->schema(), trial).held_out;
    return trial;
  }

  /// The constant or the linear model, if the teacher is not measurably better.
  const Trial* simplest_that_suffices(const Trial& constant, const Trial& linear) {
    // On all rows, a linear model will gain about this share over its fit of growth's sample.
    const auto share = [&](size_t rows) {
      return static_cast<double>(linear.parameters()) / static_cast<double>(rows);
    };
    const double handicap = std::clamp(4 * (share(growth_split_.rows()) - share(job_.table.rows())),
                                       0.0, settings_.choice.most_handicap);
    for (const Trial* trial : {&constant, &linear}) {
      if (teacher_ && session_.size_limit().allows(model_of(*trial)) &&
          is_monotone(model_of(*trial)) &&
          !growth_->measurably_worse(beside_teacher(*trial), *teacher_, negligible(1) + handicap))
        return trial;
    }
    return nullptr;
  }

  /// Growth heeds no directions, so its choice may have to give way to the best that keeps them.
  const Trial& allowed_growth() const {
    if (is_monotone(model_of(growth_->choice()))) return growth_->choice();
    return *std::ranges::min_element(growth_->trials(), {}, [&](const Trial& trial) {
      return std::pair(!is_monotone(model_of(trial)), trial.loss());
    });
  }

  void add_grown_finalists(const Trial* simple) {
    const Trial& choice = simple != nullptr ? *simple : allowed_growth();
    const auto add = [&](const Trial& trial, double loss) {
      finalists_.push_back({model_of(trial), loss, trial.held_out.error, trial.held_out.log_loss,
                            &trial, &trial == &choice});
    };
    double loss = choice.loss();
    if (teacher_ && simple == nullptr) {
      // It is the best of many on few rows, so it must win by a standard error.
      const PairedComparison pair(beside_teacher(choice).held_out, *teacher_);
      const double margin =
          std::min(pair.standard_error, settings_.choice.growth_margin * pair.first);
      if (pair.second > 0) loss = teacher_->loss * (pair.first + margin) / pair.second;
    }
    add(choice, simple != nullptr ? 0 : loss);
    for (const Trial& trial : growth_->trials()) {
      if (&trial != &choice && is_monotone(model_of(trial))) add(trial, trial.loss());
    }
  }

  /// Whether the teacher is hardly more than grown networks, as where there is little noise.
  bool growth_suffices() {
    double grown = 0;
    double all = 0;
    for (const Contestant& each : race_->contestants()) {
      all += each.share;
      grown += each.recipe == nullptr ? each.share : 0;
    }
    return grown > settings_.choice.growth_suffices * all && growth_->choice().units() > 0 &&
           is_monotone(model_of(growth_->choice()));
  }

  void add_students() {
    if (!streams_) race_->refit();
    std::vector<Contestant>& blended = race_->contestants();
    session_.allow(1);
    std::vector<Student> students;
    if (!session_.out_of_time()) {
      Lessons lessons(session_, asinh_, split_,
                      [&](Predictor& rows) { return rows.outputs(blended); });
      size_t bins = 0;
      for (const Contestant& each : blended)
        bins = each.share > 0 && each.recipe != nullptr ? std::max(bins, each.recipe->bins) : bins;
      const Contestant& leader = *std::ranges::max_element(blended, {}, [](const Contestant& each) {
        return std::pair(each.recipe != nullptr && each.log_target == nullptr, each.share);
      });
      const bool outlearned = job_.table.rows() > settings_.students.most_rows && !constrained();
      students =
          distil(session_, race_->maker(), lessons,
                 {bins, negligible(teacher_->loss), outlearned ? leader.networks.data() : nullptr});
    }
    for (const auto& [network, parameters, limit, gap] : students) {
      const bool classes = session_.classifies();
      offer(
          {assemble_model(asinh_, network), teacher_->loss + gap.loss,
           classes ? teacher_->error + gap.added_mistakes : std::hypot(teacher_->error, gap.error),
           classes ? std::optional(teacher_->log_loss.value_or(0) + gap.loss) : std::nullopt});
    }
    // With no time for students, a recipe's own network is the best that there is.
    for (const Contestant& each : session_.early_end() ? blended : std::span<Contestant>()) {
      if (each.recipe == nullptr || each.share == 0 || each.log_target != nullptr) continue;
      Model model = assemble_model(asinh_, each.networks[0]);
      model.network = with_outputs_scaled(model.network, each.held_out.inverse_temperature);
      offer({std::move(model), each.held_out.loss, each.held_out.error, each.held_out.log_loss});
    }
  }

  /// Keeps a finalist if it is within the user's limits, and notes if a better one is not.
  void offer(Finalist finalist) {
    if (!is_monotone(finalist.model)) return;
    const Architecture& shape = finalist.model.network.shape;
    if (shape.output().first_signal - shape.inputs() > job_.options.max_units.value_or(SIZE_MAX))
      return;
    if (!session_.size_limit().allows(finalist.model)) {
      least_loss_over_limit_ = std::min(least_loss_over_limit_, finalist.loss);
    } else if (std::isfinite(finalist.loss)) {
      finalists_.push_back(std::move(finalist));
    }
  }

  /// With a teacher of the user's own, there is nothing to race.
  Outcome imitate() {
    const OwnTeacher teacher(method_, job_);
    std::vector<Part> parts = split_.final_rows();
    if (!session_.classifies()) {
      // The table's targets may be mere placeholders, so the teacher's answers set the scale.
      asinh_.targets = teacher.target_scales(parts);
      for (Part& part : parts) part.targets = TableRows::Targets::zero;
    }
    Lessons lessons(session_, asinh_, split_,
                    [&](Predictor& rows) { return teacher.outputs(asinh_, rows.parts()); });
    const JoinedRows rows(asinh_, parts);
    const TraineeMaker maker(session_, asinh_, rows);
    // Nothing says how noisy the truth is, so a gap is negligible beside the constant's.
    const CurvedNetwork constant = maker.constant();
    const Gap whole = lessons.gap_of(constant);
    finalists_.push_back({assemble_model(asinh_, constant), whole.loss, whole.error});
    const double small = settings_.choice.negligible_imitation * whole.loss;
    double least = whole.loss;
    for (const Student& student : distil(session_, maker, lessons, {SIZE_MAX, small})) {
      offer({assemble_model(asinh_, student.network), student.gap.loss, student.gap.error});
      least = student.parameters <= student.limit ? std::min(least, student.gap.loss) : least;
    }
    const Finalist& chosen =
        choose(finalists_, small + settings_.choice.imitation_slack * least, method_.max_error);
    Outcome outcome = conclude(chosen);
    outcome.teacher_gap = chosen.error;
    return outcome;
  }

  Network finished(const Trial& trial) {
    const Schema& schema = growth_->schema();
    if (streams_) return finish_on_table(session_, schema, trial);
    const size_t count = std::min(settings_.growth.taught_per_row * split_.rows(),
                                  settings_.growth.most_taught_rows);
    std::optional<TaughtRows> taught;
    if (teacher_ && trial.units() > 0 && !is_smooth_stack(trial.shape()) &&
        trial.noise > settings_.noiseless && count >= split_.rows() && !session_.out_of_time()) {
      const Part made =
          RowMaker(schema, split_.final_rows(), false)
              .make(count, settings_.students.perturbation, session_.random("taught"));
      taught = {made.table,
                as_answers(Predictor(session_, {made}).outputs(race_->contestants()), schema)};
    }
    return finish_on_split(session_, schema, trial, split_, taught);
  }

  Outcome conclude(const Finalist& chosen) {
    const bool met = method_.max_error && chosen.error <= *method_.max_error;
    const bool held_back = least_loss_over_limit_ + negligible(chosen.loss) < chosen.loss;
    Outcome outcome{chosen.model, StopReason::no_held_out_gain};
    if (const auto limit = growth_ ? growth_->limit() : std::nullopt) outcome.stop_reason = *limit;
    if (held_back) outcome.stop_reason = StopReason::parameter_limit;
    if (met) outcome.stop_reason = StopReason::goal_reached;
    outcome.stop_reason = session_.early_end().value_or(outcome.stop_reason);

    session_.allow(1);
    if (chosen.trial != nullptr) outcome.model.network = finished(*chosen.trial);
    if (!is_monotone(outcome.model)) outcome.model = chosen.model;
    outcome.model.curve = curve_of(finalists_, chosen);
    session_.write_checkpoint();
    if (method_.max_error && !met) {
      job_.warn(fmt::format("No network reached --max-error {}. The one kept has {:.5g}.",
                            *method_.max_error, chosen.error));
    }
    if (chosen.parameters() == plain_.outputs()) {
      job_.warn(fmt::format("The model is a constant, the same for every row: {}.",
                            outcome.stop_reason == StopReason::no_held_out_gain || met
                                ? "no input measurably helped on held-out rows"
                                : "nothing better was found within the limits"));
    }
    return outcome;
  }

  const AutomaticMethod& method_;
  const Job& job_;
  const Settings& settings_;
  Session session_;
  Split split_;
  /// Whether the split is only a sample of the table.
  bool streams_;
  size_t folds_;
  Split growth_split_;
  /// The table's columns as they are, and with heavy tails pulled in.
  Schema plain_;
  Schema asinh_;
  std::unique_ptr<Growth> growth_;
  std::optional<Race> race_;
  /// How the race's blend does out of fold.
  std::optional<Evaluation> teacher_;
  std::vector<Finalist> finalists_;
  double least_loss_over_limit_ = INFINITY;
};

}  // namespace

Outcome search(const AutomaticMethod& method, const Job& job, const Settings& settings) {
  return Search(method, job, settings).run();
}

}  // namespace growmlp::automatic
