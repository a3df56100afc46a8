#include "methods/auto/distil/monotone_students.hpp"

#include "methods/auto/training/trainer.hpp"
#include "trust/monotone.hpp"

namespace growmlp::automatic {

void keep_monotone(const Schema& schema, Trainee& member, const Architecture* dense) {
  constexpr double kRevivalShare = 0.8;
  constexpr size_t kChecksPerRevival = 3;
  Network& network = member.learned.network;
  member.reports = true;
  // Even a fixed curve comes back rounded.
  make_curves_rise(schema, member.learned.curves);
  prune_contrary_weights(schema, member.learned);
  const bool early = static_cast<double>(member.steps_taken) <
                     kRevivalShare * static_cast<double>(member.schedule.steps);
  if (dense != nullptr && early &&
      member.steps_taken / kStepsBetweenSignChecks % kChecksPerRevival == 0)
    network.shape = *dense;
}

Trainee monotone_student(const Context& context, const TraineeMaker& maker, TransferSet& transfer,
                         Recipe recipe, size_t rows, const Deadline& deadline) {
  const Schema& schema = transfer.schema();
  const Random random = context.random(recipe.name);
  std::vector<Trainee> alone;
  Trainee& member = alone.emplace_back(maker.make(recipe, rows, random));
  start_monotone(schema, member.learned);
  if (member.learned.curves.empty()) return std::move(member);
  const Architecture dense = member.learned.network.shape;
  member.teacher_outputs = transfer.answers();
  member.objective = transfer.objective();
  member.reports = true;
  train(context, deadline, alone,
        {[&]() -> Engine& { return transfer.engine(); }, kStepsBetweenSignChecks,
         [&] { keep_monotone(schema, member, &dense); }});
  member.learned.network.shape = dense;
  recipe.curve_rate = 0;
  return maker.make(recipe, rows, random.fork("fixed curves"), std::move(member.learned));
}

}  // namespace growmlp::automatic
