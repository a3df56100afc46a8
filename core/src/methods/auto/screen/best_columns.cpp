#include "methods/auto/screen/best_columns.hpp"

#include "methods/auto/race/recipe_race.hpp"

namespace growmlp::automatic {
namespace {

Evaluation constant_on_held_out_rows(const Plan& plan) {
  const Schema none = with_inputs(plan.schema, InputFlags(plan.schema.inputs.size()));
  return HeldOutRows(none, plan.split.parts, plan.folds, plan.split.validation)
      .evaluate_constant(loss_of(none).best_constant(rows_with_gaps(none, plan.split.parts)));
}

/// Judges sets of columns by small networks, each of which reads what its own fold chose.
class ColumnJudge {
 public:
  ColumnJudge(const Context& context, const Plan& plan, const ColumnSet& widest,
              const Deadline& deadline)
      : context_(context),
        settings_(context.settings.screen),
        plan_(plan),
        widest_(widest),
        deadline_(deadline),
        schema_(with_asinh(plan, plan.schema)),
        scouting_(scout(context, in_memory(JoinedRows(*schema_, plan.split.parts)), *schema_,
                        std::span(plan.split.folds).first(plan.folds), deadline)),
        constant_(constant_on_held_out_rows(plan)),
        chosen_(widest) {}

  Encodings run() {
    const std::vector<ColumnSet> sets = smaller_sets();
    if ((!sets.empty() || is_narrowed()) && !deadline_.passed()) choose(sets);
    if (chosen_ == widest_ && !is_narrowed())
      return {std::make_shared<const Schema>(plan_.schema), schema_, plan_.folds};
    return {std::make_shared<const Schema>(with_inputs(plan_.schema, chosen_.whole)),
            std::make_shared<const Schema>(with_inputs(*schema_, chosen_.whole)), plan_.folds,
            chosen_ != widest_ || deadline_.passed() || is_informative(best_), optimism()};
  }

 private:
  /// Whether even the widest set is a choice.
  bool is_narrowed() const { return size_of(widest_.whole) < schema_->inputs.size(); }
  bool is_informative(const Evaluation& own) const {
    return PairedComparison(constant_, own).behind_by(context_.settings.choice.linear_errors);
  }

  std::vector<ColumnSet> smaller_sets() const {
    std::vector<ColumnSet> sets;
    for (const double share : settings_.gain_shares) {
      ColumnSet set = set_at(context_, *schema_, scouting_, share);
      const size_t size = size_of(set.whole);
      if (size > 0 && size < size_of((sets.empty() ? widest_ : sets.back()).whole))
        sets.push_back(std::move(set));
    }
    return sets;
  }

  /// Sets that are probed in one frame start from the same weights and batches, so that little else
  /// tells them apart. A far smaller one is quicker in a frame of its own.
  Evaluation probe(const ColumnSet& set, const ColumnSet& framing, const Recipe& recipe) const {
    InputFlags frame = framing.united();
    if (3 * size_of(frame) > frame.size() || frame.size() <= settings_.few_inputs)
      frame.assign(frame.size(), true);
    return RecipeRace(context_, std::make_shared<const Schema>(with_inputs(*schema_, frame)), plan_,
                      true)
        .run_alone(recipe, deadline_, set.within(frame).by_fold)
        .held_out;
  }

  void choose(std::span<const ColumnSet> sets) {
    best_ = probe(widest_, widest_, settings_.probe);
    // Decay also guards against idle columns, and a probe with too little would gain from any cut.
    if (best_.loss > settings_.noisy * constant_.loss && !is_narrowed()) {
      const Evaluation decayed = probe(widest_, widest_, settings_.decayed_probe);
      if (decayed.loss < best_.loss) best_ = decayed;
    }
    const Evaluation on_all = best_;
    Evaluation own = on_all;
    for (const ColumnSet& set : sets) {
      if (own.loss > (1 + settings_.hopeless) * best_.loss && &set != &sets.back()) continue;
      own = probe(set, set, settings_.probe);
      if (deadline_.passed()) return;
      if (own.loss < best_.loss && is_informative(own) &&
          PairedComparison(on_all, own).behind_by(settings_.least_gain))
        std::tie(chosen_, best_) = std::tie(set, own);
    }
    // A probe that is far behind a straight line is no judge. The line's columns then stand if the
    // folds agree on them, as they do not on a spectrum's near copies.
    const bool coarse = straight_loss() < settings_.coarse_probe * best_.loss;
    const bool as_good =
        straight_loss() < best_.loss && own.loss < on_all.loss && is_informative(own);
    if ((coarse || as_good) && !sets.empty() && folds_agree()) {
      std::tie(chosen_, best_) = std::tie(sets.back(), own);
    } else if (coarse && best_.loss > settings_.coarse_probe * on_all.loss) {
      std::tie(chosen_, best_) = std::tie(widest_, on_all);
    }
    if (chosen_ != widest_ && a_deep_network_needs_more()) chosen_ = widest_;
  }

  /// What forward selection leaves of a regression's loss, on the rows that it chose by.
  double straight_loss() const {
    if (loss_of(*schema_).objective != Objective::squared_error) return INFINITY;
    auto left = static_cast<double>(schema_->outputs());
    for (const ChosenInput& chosen : scouting_.chosen.back()) left *= 1 - chosen.share;
    return left;
  }

  /// Whether every input that mattered much to a fold's line is in that of all the rows.
  bool folds_agree() const {
    const InputFlags whole = set_at(context_, *schema_, scouting_, 0).whole;
    return size_of(whole) > 0 && std::ranges::all_of(scouting_.chosen, [&](const auto& own) {
             return std::ranges::all_of(own, [&](const ChosenInput& chosen) {
               return whole[chosen.input] || chosen.share < settings_.telling_share;
             });
           });
  }

  /// Columns that matter only together, as in a parity, escape both the scouts and the probe.
  bool a_deep_network_needs_more() const {
    if (schema_->inputs.size() > settings_.few_inputs ||
        straight_loss() < context_.settings.noiseless)
      return false;
    Plan first_fold = plan_;
    first_fold.folds = 1;
    const PairedComparison pair(best_, RecipeRace(context_, schema_, first_fold, true)
                                           .run_alone(settings_.deep_probe, deadline_)
                                           .held_out);
    const double margin = context_.settings.choice.clear_margin;
    return pair.behind_by(2) &&
           pair.second < margin * pair.first * std::min(1.0, straight_loss() / best_.loss);
  }

  double optimism() const {
    const ColumnSet shared{std::vector(plan_.folds, chosen_.whole), chosen_.whole};
    if (shared == chosen_ || deadline_.passed()) return 1;
    const Evaluation flattered = probe(shared, chosen_, settings_.probe);
    const double ratio =
        context_.classifies() ? best_.loss / flattered.loss : best_.error / flattered.error;
    return std::isfinite(ratio) ? std::max(ratio, 1.0) : 1;
  }

  const Context& context_;
  const ScreenSettings& settings_;
  const Plan& plan_;
  const ColumnSet& widest_;
  const Deadline& deadline_;
  std::shared_ptr<const Schema> schema_;
  Scouting scouting_;
  Evaluation constant_;
  ColumnSet chosen_;
  /// The probe's, on the chosen set.
  Evaluation best_;
};

}  // namespace

Encodings best_columns(const Context& context, const Plan& plan, const ColumnSet& widest,
                       const Deadline& deadline) {
  return ColumnJudge(context, plan, widest, deadline).run();
}

}  // namespace growmlp::automatic
