#include "methods/auto/screen/screen.hpp"

#include <algorithm>

#include "engine/contract.hpp"
#include "engine/tile_reader.hpp"
#include "features/asinh_transform.hpp"
#include "methods/auto/distil/transfer_set.hpp"
#include "methods/auto/teacher/user_teacher.hpp"
#include "methods/auto/training/trainer.hpp"

namespace growmlp::automatic {
namespace {

constexpr size_t kProbeUnits = 12;
constexpr size_t kProbeEvaluations = 60;

Network without_input(const Network& network, size_t input) {
  const Architecture& shape = network.shape;
  Network result(Architecture(shape.inputs() - 1, {shape.hidden()[0], shape.output()}));
  for (size_t unit = 0; unit < shape.hidden()[0].units; ++unit) {
    const std::span<double> weights = result.unit(0, unit);
    for (size_t k = 0; k < weights.size(); ++k)
      weights[k] = network.unit(0, unit)[k <= input ? k : k + 1];
  }
  return result;
}

/// The columns whose weights the probe can best do without.
std::vector<std::string> least_missed(const Workbench& bench, const Schema& schema,
                                      const Learner& probe, size_t count) {
  const std::vector<std::string> columns = schema.input_columns();
  std::vector<double> gains;
  size_t input = 0;
  for (const std::string& column : columns) {
    Learner blind = probe;
    for (; input < schema.inputs.size() && schema.inputs[input].name == column; ++input) {
      for (size_t unit = 0; unit < probe.network.shape.hidden()[0].units; ++unit)
        blind.network.unit(0, unit)[1 + input] = 0;
    }
    measure(bench, {&blind, 1});
    gains.push_back(-blind.losses.training);
  }
  std::vector<RankedUnit> best(count);
  rank_candidates(gains, best);
  std::vector<std::string> names(count);
  for (size_t k = 0; k < count; ++k) names[k] = columns[best[k].index];
  return names;
}

/// What a teacher of the user's own answers for these rows. Empty if there is none.
std::vector<double> teacher_answers(const Context& context, const std::vector<Part>& parts) {
  if (!context.method.teacher) return {};
  Predictor rows(context, parts);
  return as_answers(UserTeacher(context, context.job.schema, parts).outputs(rows),
                    context.job.schema);
}

/// With these answers in place of the targets, if there are any.
MemoryRows rows_to_learn(const Schema& schema, const Split& split,
                         std::span<const double> answers) {
  const JoinedRows rows(schema, split.parts);
  if (answers.empty()) return in_memory(rows);
  MemoryRows answered(rows.inputs(), rows.targets());
  for_each_row(rows, [&](auto inputs, auto targets, double weight, size_t part) {
    answered.add(inputs, answers.subspan(answered.rows() * targets.size(), targets.size()), weight,
                 part);
  });
  return answered;
}

// Backward elimination. Retraining between drops lets a column take over from its near copy.
Schema most_useful_columns(const Context& context, const Split& split, size_t keep,
                           const Deadline& deadline) {
  const Job& job = context.job;
  Schema schema = job.schema;
  Network network(
      Architecture(schema.inputs.size(), {{0}, {schema.outputs(), Activation::linear}}));
  const std::vector<double> answers = teacher_answers(context, split.parts);
  while (schema.input_columns().size() > keep) {
    const MemoryRows rows = rows_to_learn(schema, split, answers);
    // Only a fold's training rows choose, so that its held-out rows can still judge.
    const Fold fold = centred_fold(rows, schema.task, split.folds[0]);
    const auto engine = job.backend.load(rows, nullptr);
    const Workbench bench{rows, *engine, job.threads()};
    const double penalty = 0.1 / fold.training_weight;
    std::vector<Learner> probe{{network, &fold, {penalty, penalty}}};
    while (probe[0].network.shape.hidden()[0].units < kProbeUnits) {
      probe = add_best_units(bench, probe, {}, 1, Random(job.options.seed).fork("probe"));
      train(context, deadline, bench, probe, {.evaluations = kProbeEvaluations});
    }
    train(context, deadline, bench, probe, {.evaluations = kProbeEvaluations});
    network = probe[0].network;
    const size_t excess = schema.input_columns().size() - keep;
    const std::vector<std::string> dropped =
        least_missed(bench, schema, probe[0], deadline.passed() ? excess : 1 + excess / 5);
    for (size_t input = schema.inputs.size(); input-- > 0;) {
      if (std::ranges::count(dropped, schema.inputs[input].name) == 0) continue;
      network = without_input(network, input);
      schema.inputs.erase(schema.inputs.begin() + static_cast<std::ptrdiff_t>(input));
    }
  }
  context.progress.end_stage(deadline);
  return schema;
}

}  // namespace

Encodings screen(const Context& context, const Plan& plan, const Deadline& deadline) {
  const auto plain = std::make_shared<const Schema>(
      context.method.max_inputs
          ? most_useful_columns(context, plan.growth_split, *context.method.max_inputs,
                                deadline.at_share(context.settings.time.columns))
          : context.job.schema);
  const MemoryRows rows = in_memory(JoinedRows(*plain, plan.growth_split.final_rows()));
  return {plain, std::make_shared<const Schema>(with_asinh_transforms(*plain, rows))};
}

}  // namespace growmlp::automatic
