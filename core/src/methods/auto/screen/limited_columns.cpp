#include "methods/auto/screen/limited_columns.hpp"

#include <algorithm>
#include <numeric>

#include "engine/contract.hpp"
#include "engine/tile_reader.hpp"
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

std::vector<double> agreements_of(const Workbench& bench, const Learner& probe, size_t held_out) {
  const std::vector<double> outputs = bench.engine.forward(probe.network, 1);
  const double* output = outputs.data();
  std::vector<double> agreements;
  for_each_row(bench.rows, [&](auto, auto targets, double weight, size_t part) {
    double sum = 0;
    for (size_t c = 0; c < targets.size(); ++c)
      sum += *output++ * (targets[c] - probe.fold->offsets[c]) * probe.fold->scales[c];
    if (part == held_out) agreements.push_back(weight * sum);
  });
  return agreements;
}

struct ColumnChoice {
  Schema schema;
  /// For each row that the fold holds out: the product of its centred targets with the answers of a
  /// network on those columns. The mean is above zero only if the columns tell something.
  std::vector<double> agreements;
};

/// Backward elimination on a fold's training rows. Retraining between drops lets a column take over
/// from its near copy.
ColumnChoice most_useful_columns(const Context& context, const Plan& plan, size_t fold_index,
                                 std::span<const double> answers, const Deadline& deadline) {
  const Job& job = context.job;
  const Split& split = plan.growth_split;
  const size_t keep = context.method.max_inputs.value();
  Schema schema = plan.schema;
  Network network(
      Architecture(schema.inputs.size(), {{0}, {schema.outputs(), Activation::linear}}));
  while (true) {
    const MemoryRows rows = rows_to_learn(schema, split, answers);
    const Fold fold = centred_fold(rows, schema.task, split.folds[fold_index]);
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
    if (excess == 0) return {schema, agreements_of(bench, probe[0], fold_index)};
    const std::vector<std::string> dropped =
        least_missed(bench, schema, probe[0], deadline.passed() ? excess : 1 + excess / 5);
    for (size_t input = schema.inputs.size(); input-- > 0;) {
      if (std::ranges::count(dropped, schema.inputs[input].name) == 0) continue;
      network = without_input(network, input);
      schema.inputs.erase(schema.inputs.begin() + static_cast<std::ptrdiff_t>(input));
    }
  }
}

/// How many standard errors the mean is above zero.
double evidence_in(std::span<const double> terms) {
  const double squares = std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0);
  return squares > 0 ? std::accumulate(terms.begin(), terms.end(), 0.0) / std::sqrt(squares) : 0;
}

}  // namespace

Encodings limited_columns(const Context& context, const Plan& plan, const Deadline& deadline) {
  constexpr double kSomeEvidence = 2;
  constexpr double kAmpleEvidence = 4;
  const std::vector<double> answers = teacher_answers(context, plan.growth_split.parts);
  auto [schema, agreements] = most_useful_columns(context, plan, 0, answers, deadline);
  Encodings encodings{std::make_shared<const Schema>(schema), {}, 1};
  size_t fold = 1;
  for (; fold < plan.folds && answers.empty() && !deadline.passed(); ++fold) {
    if (encodings.folds < fold && evidence_in(agreements) > kAmpleEvidence) break;
    const ColumnChoice own = most_useful_columns(context, plan, fold, answers, deadline);
    agreements.insert(agreements.end(), own.agreements.begin(), own.agreements.end());
    if (encodings.folds == fold && own.schema == schema) ++encodings.folds;
  }
  encodings.informative =
      fold < plan.folds || encodings.folds == plan.folds || evidence_in(agreements) > kSomeEvidence;
  context.progress.end_stage(deadline);
  return encodings;
}

}  // namespace growmlp::automatic
