#include <algorithm>
#include <array>

#include "data/parts.hpp"
#include "growmlp/training.hpp"
#include "growth/trials.hpp"
#include "methods/job.hpp"
#include "search/population.hpp"

namespace growmlp {
namespace {

/// A fifth of the rows is held out at a time.
constexpr size_t kParts = 5;
/// Folds are added until this many rows have been held out: fewer make the stop too noisy.
constexpr size_t kEnoughHeldOut = 2000;
/// Penalties are these over the row count, weakest first. No one value suits all tables.
constexpr std::array kRegressionDecays{1e-4, 3e-3, 1e-1};
constexpr std::array kClassDecays{1e-2, 1e-1, 1.0};
constexpr size_t kDefaultUnitLimit = 96;
/// Up to this width, units come one at a time, each the winner of a few trained candidates.
constexpr size_t kNarrow = 6;
constexpr size_t kRivals = 3;
/// From this width on, a decay that trails the leader by this factor is dropped.
constexpr size_t kSettled = 12;
constexpr double kTrailing = 1.1;
/// BFGS converges further than L-BFGS, but its step costs the square of the weight count.
constexpr size_t kMostBfgsWeights = 400;

class AutomaticGrowth {
 public:
  explicit AutomaticGrowth(const Job& job)
      : job_(job),
        random_(job.options.seed),
        rows_(deal_into_parts(job.rows, job.schema.task, kParts, random_.fork("parts"))),
        engine_(job.backend.load(rows_, nullptr)),
        bench_{rows_, *engine_, job.threads()} {
    const size_t wanted = (kEnoughHeldOut * kParts + rows_.rows() - 1) / rows_.rows();
    for (size_t part = 0; part < std::min({wanted, kParts, rows_.rows()}); ++part) {
      folds_.push_back(centred_fold(rows_, job.schema.task, all_parts_but(part)));
      plain_folds_.push_back(plain_fold(rows_, all_parts_but(part)));
    }
  }

  Outcome run() {
    const Layer output{rows_.targets(), Activation::linear};
    std::vector<Learner> linear = population({output});
    measure(bench_, linear);
    judge(linear, 0);

    const size_t limit = job_.options.max_units.value_or(kDefaultUnitLimit);
    std::vector<Learner> lineages = population({Layer{}, output});
    size_t units = 0;
    while (units < limit && !out_of_patience(units)) {
      units = std::min(limit, units < kNarrow ? units + 1 : units + units / 3);
      widen(lineages, units);
      const std::vector<double> losses = judge(lineages, units);
      if (units >= kSettled) drop_trailing_decays(lineages, losses);
      job_.report(units, static_cast<double>(units) / static_cast<double>(limit));
    }
    return {{job_.schema, finish(smallest_sufficient(trials_))},
            out_of_patience(units) ? StopReason::no_held_out_gain : StopReason::unit_limit};
  }

 private:
  bool classifies() const { return job_.schema.task == Task::classify; }

  /// Every fold of the first decay, then every fold of the next.
  std::vector<Learner> population(const std::vector<Layer>& layers) const {
    std::vector<Learner> learners;
    for (const double decay : classifies() ? kClassDecays : kRegressionDecays) {
      for (const Fold& fold : folds_) {
        const double penalty = decay / fold.training_weight;
        learners.push_back(
            {Network(Architecture(rows_.inputs(), layers)), &fold, {penalty, penalty}});
      }
    }
    return learners;
  }

  void train_for(std::span<Learner> learners, Objective objective, size_t evaluations) {
    const bool few = learners[0].network.weights.size() <= kMostBfgsWeights;
    train(bench_, learners,
          {.objective = objective,
           .optimiser = few ? Optimiser::bfgs : Optimiser::lbfgs,
           .evaluations = evaluations,
           .tolerance = 1e-3,
           .precision = job_.options.precision.value_or(Precision::mixed)});
  }

  void widen(std::vector<Learner>& lineages, size_t units) {
    const size_t rivals = units <= kNarrow ? kRivals : 1;
    while (lineages[0].network.shape.hidden()[0].units < units) {
      lineages = add_best_units(bench_, lineages, {}, rivals, random_.fork("candidates"));
    }
    if (rivals > 1) {
      train_for(lineages, Objective::criterion, 30);
      lineages = best_of_each(std::move(lineages), rivals);
    }
    train_for(lineages, Objective::criterion, classifies() ? 50 : 150);
  }

  /// Least squares is a poor last word for classes, so a classifier is judged once it has been
  /// trained on cross-entropy, from logits that stretch its class scores.
  std::vector<Learner> as_classifiers(const std::vector<Learner>& lineages) {
    constexpr double kStretch = 5;
    std::vector<Learner> classifiers;
    for (const Learner& lineage : lineages) {
      Network network = decoded(lineage);
      for (size_t c = 0; c < rows_.targets(); ++c) {
        const std::span<double> unit = network.unit(network.shape.hidden().size(), c);
        unit[0] -= 0.5;
        for (double& weight : unit) weight *= kStretch;
      }
      classifiers.push_back(
          {std::move(network), &plain_folds_[lineage.fold - folds_.data()], lineage.penalties});
    }
    train_for(classifiers, Objective::cross_entropy, 200);
    return classifiers;
  }

  /// Records a trial for each decay, and returns their held-out losses.
  std::vector<double> judge(const std::vector<Learner>& lineages, size_t units) {
    const std::vector<Learner> judged = classifies() ? as_classifiers(lineages) : lineages;
    std::vector<double> losses;
    for (size_t first = 0; first < judged.size(); first += folds_.size()) {
      const auto group = std::span(judged).subspan(first, folds_.size());
      const Learner& best = *std::ranges::min_element(group, {}, [](const Learner& learner) {
        const Fold& fold = *learner.fold;
        return rank_of(learner.losses) * fold.training_weight +
               (learner.losses.failed() ? 0 : learner.losses.held_out * fold.held_out_weight);
      });
      Trial trial{units, decoded(best), best.penalties, {}};
      for (const Learner& learner : group) add_held_out_losses(learner, trial.row_losses);
      losses.push_back(trial.mean_loss());
      trials_.push_back(std::move(trial));
    }
    return losses;
  }

  /// A stronger decay tends to catch up as the layer widens, so the next one is always kept.
  void drop_trailing_decays(std::vector<Learner>& lineages, const std::vector<double>& losses) {
    const size_t leader = std::ranges::min_element(losses) - losses.begin();
    std::vector<Learner> kept;
    for (size_t i = 0; i < lineages.size(); ++i) {
      const size_t decay = i / folds_.size();
      if (decay == leader + 1 || losses[decay] <= kTrailing * losses[leader]) {
        kept.push_back(std::move(lineages[i]));
      }
    }
    lineages = std::move(kept);
  }

  void add_held_out_losses(const Learner& learner, std::vector<double>& losses) const {
    const Network network = decoded(learner);
    const std::vector<double> outputs = engine_->forward(network, network.shape.hidden().size());
    const size_t width = rows_.targets();
    for (size_t row = 0; row < rows_.rows(); ++row) {
      if (learner.fold->trains_on(rows_.part_of(row))) continue;
      losses.push_back(row_loss(job_.schema.task, std::span(outputs).subspan(row * width, width),
                                rows_.targets_of(row)));
    }
  }

  /// The linear model is left out: with many outputs, a narrow layer trails it at first.
  bool out_of_patience(size_t units) const {
    const auto first_grown = std::ranges::find(trials_, 1, &Trial::units);
    return units > 0 && units >= 2 * smallest_sufficient({first_grown, trials_.end()}).units + 5;
  }

  Network finish(const Trial& trial) {
    const Fold all = classifies() ? plain_fold(rows_) : centred_fold(rows_, job_.schema.task);
    Learner learner{trial.network, &all, trial.penalties};
    train_for({&learner, 1}, classifies() ? Objective::cross_entropy : Objective::criterion, 200);
    if (learner.losses.failed()) return trial.network;
    return decoded(learner);
  }

  const Job& job_;
  Random random_;
  MemoryRows rows_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  std::vector<Fold> folds_;
  std::vector<Fold> plain_folds_;
  std::vector<Trial> trials_;
};

}  // namespace

Outcome run(const AutomaticMethod& /*method*/, const Job& job) {
  return AutomaticGrowth(job).run();
}

}  // namespace growmlp
