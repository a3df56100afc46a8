#include "methods/auto/teacher/teacher.hpp"

#include <algorithm>

#include "methods/auto/teacher/user_teacher.hpp"
#include "support/numbers.hpp"

namespace growmlp::automatic {
namespace {

/// In logarithms of the losses. Zero if no trees ran.
double lead_over_trees(const RaceResult& raced) {
  const auto trees = std::ranges::find(raced.blend, Candidate::Kind::trees, &Candidate::kind);
  if (trees == raced.blend.end()) return 0;
  const PairedComparison pair(trees->held_out, raced.held_out);
  return std::log(pair.first / pair.second);
}

class BlendTeacher final : public Teacher {
 public:
  BlendTeacher(const Context& context, const Plan& plan, const Encodings& encodings,
               const RaceResult& raced)
      : raced_(raced),
        traits_{encodings.asinh, plan.split.parts, 0, raced.held_out, raced.ran_recipes} {
    const ChoiceSettings& choice = context.settings.choice;
    const double loss = raced.held_out.loss;
    traits_.worth_of_halving = std::fmax(
        choice.negligibles_per_doubling * negligible_loss(plan, loss, raced.constant.loss, choice),
        loss * std::min(choice.lead_per_doubling * (lead_over_trees(raced) - choice.safe_lead),
                        choice.most_per_doubling));
    const auto is_recipe = [](const Candidate& each) {
      return each.kind == Candidate::Kind::recipe;
    };
    for (const Candidate& each : raced.blend) {
      if (each.share > 0 && is_recipe(each))
        traits_.bins = std::max(traits_.bins, each.recipe->bins);
      if (each.share > 0 && each.kind == Candidate::Kind::trees)
        traits_.bins = std::max<size_t>(traits_.bins, 256);
    }
    const bool constrained = std::ranges::any_of(traits_.schema->inputs, &Variable::has_direction);
    if (context.job.table.rows() <= context.settings.students.most_rows || constrained) return;
    traits_.ancestor = std::ranges::max_element(raced.blend, {}, [&](const Candidate& each) {
                         return std::pair(is_recipe(each) && !each.log_target, each.share);
                       })->networks.data();
  }

  const TeacherTraits& traits() const override { return traits_; }
  std::vector<double> outputs(Predictor& rows) const override { return rows.outputs(raced_.blend); }

  Evaluation expected(const Gap& gap) const override {
    const Evaluation& own = raced_.held_out;
    if (traits_.schema->task == Task::regress) {
      std::vector<double> errors = own.errors;
      for (size_t c = 0; c < errors.size(); ++c)
        errors[c] = in_quadrature(errors[c], gap.errors[c]);
      return {.loss = own.loss + gap.loss,
              .error = in_quadrature(own.error, gap.error),
              .errors = std::move(errors),
              .usual_loss = own.usual_loss * (own.loss > 0 ? 1 + gap.loss / own.loss : 1)};
    }
    return {.loss = own.loss + gap.loss,
            .error = own.error + gap.added_mistakes,
            .log_loss = own.log_loss.value_or(0) + gap.loss};
  }

 private:
  const RaceResult& raced_;
  TeacherTraits traits_;
};

}  // namespace

std::unique_ptr<Teacher> make_teacher(const Context& context, const Plan& plan,
                                      const Encodings& encodings, const RaceResult& raced) {
  if (!context.method.teacher)
    return std::make_unique<BlendTeacher>(context, plan, encodings, raced);
  return std::make_unique<UserTeacher>(context, *encodings.asinh, plan.split.final_rows());
}

}  // namespace growmlp::automatic
