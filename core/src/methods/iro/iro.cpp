#include <algorithm>

#include "engine/tile_reader.hpp"
#include "growth/discriminant.hpp"
#include "methods/calibration.hpp"
#include "methods/checks.hpp"
#include "methods/job.hpp"
#include "optim/learners.hpp"
#include "validation/parts.hpp"

namespace growmlp {
namespace {

constexpr size_t kDefaultGrownUnits = 64;
/// The share of the budget that rivals get before one of them is chosen.
constexpr size_t kRivalShare = 5;
/// Without decay the first steps are tiny, and a looser tolerance would end a search there.
constexpr double kTolerance = 1e-8;

/// The best lineage at some size.
struct Stage {
  Learner learner;
  /// On the rows that the stop looks at.
  double criterion;
  bool meets_goal;

  size_t units() const { return learner.network.shape.hidden().back().units; }
};

size_t hidden_units(const Architecture& shape) {
  return shape.output().first_signal - shape.inputs();
}

std::unique_ptr<RowSource> with_parts(const Job& job, double held_out, const Random& random) {
  if (job.rows.rows() > job.capacity())
    return std::make_unique<HeldOutAtRandom>(job.rows, held_out, random);
  return std::make_unique<MemoryRows>(
      hold_out(in_memory(job.rows), job.schema.task, held_out, random));
}

/// Empty for the one that is built in.
LayerCriterion criterion_of(const IroMethod& method) {
  const std::array<LayerCriterion, 4> named{nullptr, j2_criterion, j3_criterion, wilks_criterion};
  return method.own_criterion ? method.own_criterion
                              : named.at(static_cast<size_t>(method.criterion));
}

class IroGrowth {
 public:
  IroGrowth(const IroMethod& method, const Job& job)
      : method_(method),
        job_(job),
        random_(job.options.seed),
        own_rows_(
            with_parts(job, validates() ? method.validation_share : 0, random_.fork("parts"))),
        rows_(*own_rows_),
        engine_(job.backend.load(rows_, nullptr)),
        bench_{rows_, *engine_, job.threads()},
        fold_(centred_fold(rows_, job.schema.task, all_parts_but(kHeldOutPart))),
        unit_limit_(job.options.max_units.value_or(kDefaultGrownUnits)) {
    if (method.initial_range) {
      ranges_ = {*method.initial_range};
      for (const Variable& input : job.schema.inputs) ranges_.push_back(ranges_[0] * input.spread);
    }
    if (!validates()) return;
    if (fold_.held_out_weight == 0) throw InputError("There are too few rows to hold any out.");
    held_out_fold_ = centred_fold(rows_, job.schema.task, 1U << kHeldOutPart);
  }

  Outcome run() {
    const Layer output{rows_.targets(), Activation::linear, false, method_.shortcuts};
    Stage best = build_layer(Network(Architecture(rows_.inputs(), {output})));
    while (!best.meets_goal && best.learner.network.shape.hidden().size() < method_.max_layers &&
           hidden_units(best.learner.network.shape) < unit_limit_) {
      Stage deeper = build_layer(best.learner.network);
      if (!improves(deeper, best)) {
        reason_ = no_gain();
        break;
      }
      best = std::move(deeper);
    }
    Model model{job_.schema, read_out(best.learner)};
    if (classifies()) model.inverse_temperature = fit_inverse_temperature(job_, model.network);
    return {std::move(model), best.meets_goal ? StopReason::goal_reached : reason_,
            std::move(history_)};
  }

 private:
  bool validates() const { return method_.stop_on == IroMethod::StopOn::validation; }
  bool classifies() const { return job_.schema.task == Task::classify; }
  StopReason no_gain() const {
    return validates() ? StopReason::no_held_out_gain : StopReason::no_training_gain;
  }
  Objective objective() const {
    return method_.free_outputs ? Objective::squared_error : Objective::criterion;
  }
  bool improves(const Stage& stage, const Stage& best) const {
    return stage.meets_goal || stage.criterion > best.criterion + method_.min_gain;
  }

  Stage build_layer(const Network& below) {
    const size_t room = std::min(unit_limit_ - hidden_units(below.shape),
                                 method_.layer_units.value_or(unit_limit_));
    std::vector<Learner> lineages = start(below, room);
    Stage best = judge(lineages, false);
    size_t units = best.units();
    while (!best.meets_goal && units < room && units < best.units() + method_.patience) {
      grow(lineages);
      ++units;
      Stage stage = judge(lineages, false);
      if (improves(stage, best)) best = std::move(stage);
    }
    reason_ = units < best.units() + method_.patience ? StopReason::unit_limit : no_gain();
    if (method_.prune) best = prune(std::move(best));
    return method_.prune_weights ? prune_weights(std::move(best)) : best;
  }

  std::vector<Learner> start(const Network& below, size_t room) {
    const Layer layer{0, method_.activation, method_.cascade, method_.shortcuts};
    Learner first{
        with_layer(below, layer), &fold_, {std::max(method_.decay, kLeastRidge), method_.decay}};
    size_t units = 0;
    size_t wanted = std::min(method_.start_units, room);
    if (method_.start == IroMethod::Start::discriminant) {
      wanted = 1;
      for (std::vector<double>& axis : find_discriminant(bench_, below, fold_).axes) {
        if (units == room) break;
        axis.resize(first.network.shape.hidden().back().width);
        first.network = with_unit(first.network, axis);
        ++units;
      }
    }
    std::vector<Learner> lineages(method_.lineages, first);
    for (; units < wanted; ++units) lineages = add_units(lineages, 1);
    update(lineages, IroMethod::Update::whole_layer, method_.evaluations);
    return lineages;
  }

  Candidates candidates_for(const PlacedLayer& layer) const {
    Candidates candidates = method_.candidates;
    if (!ranges_.empty())
      candidates.ranges = std::span(ranges_).first(layer.first_read == 0 ? ranges_.size() : 1);
    return candidates;
  }

  std::vector<Learner> add_units(std::span<const Learner> lineages, size_t children) {
    return add_best_units(bench_, lineages,
                          candidates_for(lineages[0].network.shape.hidden().back()), children,
                          random_.fork("units"));
  }

  void grow(std::vector<Learner>& lineages) {
    lineages = add_units(lineages, method_.rivals);
    size_t budget = method_.evaluations;
    if (method_.rivals > 1) {
      update(lineages, method_.update, budget / kRivalShare);
      lineages = best_of_each(std::move(lineages), method_.rivals);
      budget -= budget / kRivalShare;
    }
    update(lineages, method_.update, budget);
  }

  void update(std::span<Learner> learners, IroMethod::Update scheme, size_t evaluations) {
    const auto hidden = learners[0].network.shape.hidden();
    const size_t units = hidden.back().units;
    const size_t turns = scheme == IroMethod::Update::each_unit ? method_.sweeps * units : 1;
    Training training{.objective = objective(),
                      .optimiser = method_.optimiser,
                      .evaluations = (evaluations + turns - 1) / turns,
                      .tolerance = kTolerance,
                      .frozen_layers = hidden.size() - 1,
                      .precision = job_.options.precision.value_or(Precision::float64),
                      .population = method_.population,
                      .candidates = candidates_for(hidden.back()),
                      .criterion = criterion_of(method_)};
    for (size_t turn = 0; turn < turns; ++turn) {
      // The newest unit goes first.
      if (scheme != IroMethod::Update::whole_layer) training.only_unit = (units - 1 + turn) % units;
      training.random = random_.fork("searches").fork(searches_++);
      train(bench_, learners, training);
    }
  }

  /// Removing a unit or a weight leaves no new unit to train.
  void retrain(std::span<Learner> learners) {
    update(learners,
           method_.update == IroMethod::Update::each_unit ? method_.update
                                                          : IroMethod::Update::whole_layer,
           method_.evaluations);
  }

  bool is_acceptable(const Stage& smaller, const Stage& before) const {
    return before.meets_goal ? smaller.meets_goal
                             : before.criterion - smaller.criterion < method_.prune_tolerance;
  }

  Stage prune(Stage kept) {
    while (kept.units() > 1) {
      std::vector<Learner> trials =
          drop_cheapest_units(bench_, kept.learner, std::min(method_.prune_trials, kept.units()));
      retrain(trials);
      Stage stage = judge(trials, true);
      if (!is_acceptable(stage, kept)) break;
      kept = std::move(stage);
    }
    return kept;
  }

  /// The tolerance is for all the weights together, since each alone costs little.
  Stage prune_weights(Stage kept) {
    const Stage whole = kept;
    for (;;) {
      std::vector<Learner> trials =
          drop_cheapest_weights(bench_, kept.learner, method_.prune_trials);
      if (trials.empty()) return kept;
      for (Learner& trial : trials) retrain({&trial, 1});
      Stage stage = judge(trials, true);
      if (!is_acceptable(stage, whole)) return kept;
      kept = std::move(stage);
    }
  }

  /// The criterion of a perfect fit, from which a loss falls short.
  double ceiling() const {
    const size_t outputs = rows_.targets();
    return static_cast<double>(classifies() && outputs > 1 ? outputs - 1 : outputs);
  }
  double training_criterion(const Learner& learner) const {
    return method_.free_outputs ? ceiling() - learner.losses.training : learner.losses.criterion;
  }

  /// Picks the best of the learners, and records it in the history.
  Stage judge(std::span<const Learner> learners, bool pruning) {
    std::optional<Stage> best;
    for (const Learner& learner : learners) {
      if (learner.losses.failed()) continue;
      const double criterion =
          validates() ? ceiling() - learner.losses.held_out : training_criterion(learner);
      const bool meets_goal = method_.goal ? criterion >= *method_.goal : separates(learner);
      if (!best ||
          std::pair(meets_goal, criterion) > std::pair(best->meets_goal, best->criterion)) {
        best = {learner, criterion, meets_goal};
      }
    }
    if (!best)
      throw InputError("Every lineage's scatter matrix is singular. Try a larger --decay.");

    const Architecture& shape = best->learner.network.shape;
    GrowthStep step{pruning, shape.hidden().size(), best->units(), shape.parameter_count(),
                    training_criterion(best->learner)};
    if (validates()) {
      Learner refitted{best->learner.network, &held_out_fold_, best->learner.penalties};
      measure(bench_, {&refitted, 1});
      step.held_out_criterion = best->criterion;
      step.recomputed_criterion = refitted.losses.criterion;
    }
    history_.push_back(step);
    const auto units = hidden_units(shape);
    job_.report(units, static_cast<double>(units) / static_cast<double>(unit_limit_));
    return *best;
  }

  bool separates(const Learner& learner) {
    if (!classifies() || validates()) return false;
    const Network network = read_out(learner);
    const std::vector<double> outputs = engine_->forward(network, network.shape.hidden().size());
    const double* next = outputs.data();
    bool all_right = true;
    for_each_row(rows_, [&](auto, auto targets, double, size_t) {
      all_right = all_right && class_of({next, targets.size()}, 0) == class_of(targets);
      next += targets.size();
    });
    return all_right;
  }

  Network read_out(const Learner& learner) {
    if (method_.read_out == IroMethod::ReadOut::nearest_mean) {
      return with_nearest_mean_outputs(learner.network,
                                       find_discriminant(bench_, learner.network, fold_));
    }
    Network network = decoded(learner);
    // A single score stands for the second class, which wins above one half.
    if (classifies() && rows_.targets() == 1)
      network.unit(network.shape.hidden().size(), 0)[0] -= 0.5;
    return network;
  }

  const IroMethod& method_;
  const Job& job_;
  Random random_;
  std::unique_ptr<RowSource> own_rows_;
  const RowSource& rows_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  Fold fold_;
  Fold held_out_fold_;
  size_t unit_limit_;
  /// Of a new unit's bias and its weights on the inputs, if they are drawn uniformly.
  std::vector<double> ranges_;
  size_t searches_ = 0;
  StopReason reason_ = StopReason::unit_limit;
  std::vector<GrowthStep> history_;
};

}  // namespace

void check(const IroMethod& method, const Job& job) {
  const bool classifies = job.schema.task == Task::classify;
  require(job.options.max_units != 0, "--max-units", "must be 1 or more for --method iro");
  const bool marquardt = method.optimiser == Optimiser::levenberg_marquardt;
  check_precision(job, !is_evolution(method.optimiser) && !marquardt);
  require(!marquardt || (!method.cascade && !method.free_outputs && method.max_layers == 1 &&
                         method.activation != Activation::radial &&
                         method.update == IroMethod::Update::whole_layer),
          "--optimiser levenberg-marquardt",
          "needs one plain layer, trained whole on the criterion");
  if (criterion_of(method)) {
    require(!marquardt && !method.free_outputs, "--criterion",
            "must be j1 with --free-outputs or --optimiser levenberg-marquardt");
    require(
        method.criterion != IroMethod::Criterion::wilks || classifies || job.rows.targets() == 1,
        "--criterion wilks", "needs classes, or one target");
  }
  // The derivatives are checked first, since a wrong one would silently make growth poor.
  if (method.own_criterion) check_criterion(method.own_criterion, 3, job.rows.targets());
  require(!method.prune_weights || (!marquardt && method.activation != Activation::radial),
          "--prune-weights", "cannot serve radial units or --optimiser levenberg-marquardt");
  require_count(method.max_layers, "--max-layers");
  require_count(method.layer_units.value_or(1), "--layer-units");
  require_count(method.start_units, "--start-units");
  require_count(method.candidates.count, "--candidates");
  require_count(method.rivals, "--rivals");
  require_count(method.lineages, "--lineages");
  require_count(method.sweeps, "--sweeps");
  require_count(method.population, "--population", 2);
  require_count(method.patience, "--patience");
  require_count(method.prune_trials, "--prune-trials");
  require(method.rivals <= method.candidates.count, "--rivals", "cannot exceed --candidates");
  require_positive(method.candidates.shortest, "--shortest");
  require_positive(method.candidates.longest, "--longest");
  require(method.candidates.shortest <= method.candidates.longest, "--shortest",
          "cannot exceed --longest");
  require_positive(method.initial_range.value_or(1), "--initial-range");
  require_not_negative(method.decay, "--decay");
  require_not_negative(method.min_gain, "--min-gain");
  require_not_negative(method.prune_tolerance, "--prune-tolerance");
  require_positive(method.goal.value_or(1), "--goal");
  if (method.stop_on == IroMethod::StopOn::validation) require_share(method.validation_share, job);
  require(method.optimiser != Optimiser::momentum, "--optimiser momentum",
          "is for --method backprop");
  require(method.activation != Activation::sign || is_evolution(method.optimiser),
          "--activation sign", "has no gradient, so it needs an evolutionary --optimiser");
  if (method.start == IroMethod::Start::discriminant) {
    require(classifies, "--start discriminant", "needs classes");
    require(method.activation != Activation::radial, "--start discriminant",
            "gives directions, which radial units lack");
  }
  require(classifies || method.read_out == IroMethod::ReadOut::least_squares,
          "--read-out nearest-mean", "needs classes");
  require(!method.free_outputs || method.read_out == IroMethod::ReadOut::least_squares,
          "--read-out nearest-mean", "would discard --free-outputs");
}

Outcome run(const IroMethod& method, const Job& job) { return IroGrowth(method, job).run(); }

}  // namespace growmlp
