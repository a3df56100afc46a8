#include "methods/auto/select/select.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/assembly.hpp"

namespace growmlp::automatic {
namespace {

/// Orders candidates of one size, best first.
std::pair<bool, double> rank_of(const Candidate& candidate) {
  return {candidate.standing != Candidate::Standing::sufficient, candidate.loss()};
}

/// With no time for students, a recipe's own network is the best that there is.
void add_recipes(std::vector<Candidate>& candidates, std::span<const Candidate> blend) {
  size_t all_rows = 0;
  for (const Candidate& each : blend) all_rows = std::max(all_rows, each.outputs.size());
  for (const Candidate& each : blend) {
    // One that dropped out was judged on fewer rows.
    if (each.kind != Candidate::Kind::recipe || each.outputs.size() < all_rows || each.log_target)
      continue;
    Model model = assemble_model(*each.schema, each.networks[0]);
    model.network = with_outputs_scaled(model.network, each.held_out.inverse_temperature);
    candidates.push_back(candidate_of(each.kind, std::move(model), each.held_out));
  }
}

/// Removes the candidates that are not admitted. Returns the least loss of any that was too large.
double keep_admitted(std::vector<Candidate>& candidates, const Limits& limits) {
  double least = INFINITY;
  std::erase_if(candidates, [&](const Candidate& each) {
    const Admission admission = limits.admit(each.model());
    if (admission == Admission::too_large) least = std::min(least, each.loss());
    return admission != Admission::admitted ||
           (!each.comes_from_growth() && !std::isfinite(each.loss()));
  });
  return least;
}

Exchange exchange_for(const Context& context, std::span<const Candidate> candidates,
                      const TeacherTraits& teacher, bool limit_binds) {
  const ChoiceSettings& settings = context.settings.choice;
  // Nothing says how noisy the truth is, so the constant's gap and the least one set the scale.
  if (!teacher.held_out) {
    return {settings.negligible_imitation * candidates[0].loss() +
            settings.imitation_slack *
                std::ranges::min_element(candidates, {}, &Candidate::loss)->loss()};
  }
  // A user whose limit binds has said how small is small enough, and wants the best within it.
  if (limit_binds || !teacher.is_ensemble) return {};
  return {0, teacher.worth_of_halving, settings.size_allowance};
}

void warn_of_result(const Context& context, const Selection& selection, const RaceResult& raced,
                    bool met_max_error) {
  const Candidate& chosen = selection.chosen;
  if (context.method.max_error && !met_max_error) {
    context.job.warn(fmt::format("No network reached --max-error {}. The one kept has {:.5g}.",
                                 *context.method.max_error, chosen.held_out.error));
  }
  if (chosen.parameters() != chosen.schema->outputs()) {
    const double enough = context.settings.choice.linear_errors;
    if (chosen.standing == Candidate::Standing::sufficient &&
        !PairedComparison(raced.constant, raced.held_out).behind_by(enough) &&
        !PairedComparison(raced.constant, chosen.held_out).behind_by(enough)) {
      context.job.warn(
          "No input measurably helped on held-out rows, so the model's ranking of the rows may be "
          "chance.");
    }
    return;
  }
  context.job.warn(
      fmt::format("The model is a constant, the same for every row: {}.",
                  selection.stop_reason == StopReason::no_held_out_gain || met_max_error
                      ? "no input measurably helped on held-out rows"
                      : "nothing better was found within the limits"));
}

}  // namespace

const Candidate& choose(std::span<const Candidate> candidates, const Exchange& exchange,
                        std::optional<double> max_error) {
  const auto meets_error = [&](const Candidate& each) {
    return max_error && each.held_out.error <= *max_error;
  };
  const bool reachable = std::ranges::any_of(candidates, meets_error);
  const Candidate& leader = *std::ranges::min_element(candidates, {}, [&](const Candidate& each) {
    return std::pair(each.standing, exchange.cost(each));
  });
  return *std::ranges::min_element(candidates, {}, [&](const Candidate& each) {
    const bool good_enough =
        reachable ? meets_error(each)
                  : each.standing == leader.standing &&
                        exchange.cost(each) <= exchange.cost(leader) + exchange.tolerance;
    return std::tuple(!good_enough, each.parameters(), rank_of(each));
  });
}

std::vector<CurvePoint> curve_of(std::span<const Candidate> candidates, const Candidate& chosen) {
  std::map<size_t, const Candidate*> by_size;
  for (const Candidate& each : candidates) {
    if (!std::isfinite(each.loss() + each.held_out.error)) continue;
    const Candidate*& best = by_size[each.parameters()];
    if (best == nullptr || &each == &chosen || (best != &chosen && rank_of(each) < rank_of(*best)))
      best = &each;
  }
  std::vector<CurvePoint> curve;
  for (const auto& [parameters, each] : by_size) {
    CurvePoint& point = curve.emplace_back(
        CurvePoint{each->network().shape.hidden_sizes(), parameters, each->held_out.error});
    if (parameters < chosen.parameters()) point.kept = {each->schema->inputs, each->network()};
  }
  return curve;
}

Selection select(const Context& context, std::vector<Candidate> candidates, const RaceResult& raced,
                 const Teacher& teacher) {
  const AutomaticMethod& method = context.method;
  const bool cut_short = context.progress.was_cut_short();
  if (cut_short && raced.needs_students) add_recipes(candidates, raced.blend);
  const double least_too_large = keep_admitted(candidates, context.limits());
  const Exchange exchange =
      exchange_for(context, candidates, teacher.traits(), std::isfinite(least_too_large));
  const Candidate& chosen = choose(candidates, exchange, method.max_error);

  const bool met = method.max_error && chosen.held_out.error <= *method.max_error;
  const double negligible =
      negligible_loss(chosen.loss(), context.job.table.rows(), context.settings.choice);
  StopReason reason = raced.growth_limit.value_or(StopReason::no_held_out_gain);
  if (chosen.standing != Candidate::Standing::sufficient &&
      least_too_large + negligible < chosen.loss())
    reason = StopReason::parameter_limit;
  if (met) reason = StopReason::goal_reached;
  if (cut_short) {
    reason = method.interrupted && method.interrupted() ? StopReason::interrupted
                                                        : StopReason::time_limit;
  }
  Selection selection{chosen, curve_of(candidates, chosen), reason};
  warn_of_result(context, selection, raced, met);
  return selection;
}

}  // namespace growmlp::automatic
