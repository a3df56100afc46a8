#include "methods/auto/teacher/teacher.hpp"

#include <algorithm>

#include "methods/auto/teacher/user_teacher.hpp"

namespace growmlp::automatic {
namespace {

class BlendTeacher final : public Teacher {
 public:
  BlendTeacher(const Context& context, const Plan& plan, const Encodings& encodings,
               const RaceResult& raced)
      : raced_(raced),
        traits_{encodings.asinh, plan.split.parts, 0, raced.held_out, raced.ran_recipes} {
    const auto is_recipe = [](const Candidate& each) {
      return each.kind == Candidate::Kind::recipe;
    };
    for (const Candidate& each : raced.blend) {
      if (each.share > 0 && is_recipe(each))
        traits_.bins = std::max(traits_.bins, each.recipe->bins);
    }
    const bool constrained = std::ranges::any_of(traits_.schema->inputs, &Variable::direction);
    if (context.job.table.rows() <= context.settings.students.most_rows || constrained) return;
    traits_.ancestor = std::ranges::max_element(raced.blend, {}, [&](const Candidate& each) {
                         return std::pair(is_recipe(each) && !each.log_target, each.share);
                       })->networks.data();
  }

  const TeacherTraits& traits() const override { return traits_; }
  std::vector<double> outputs(Predictor& rows) const override { return rows.outputs(raced_.blend); }

  Evaluation expected(const Gap& gap) const override {
    const Evaluation& own = raced_.held_out;
    if (traits_.schema->task == Task::regress)
      return {.loss = own.loss + gap.loss, .error = std::hypot(own.error, gap.error)};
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
