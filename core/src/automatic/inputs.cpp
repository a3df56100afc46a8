#include "automatic/inputs.hpp"

#include <algorithm>

#include "base/contract.hpp"

namespace growmlp::automatic {
namespace {

constexpr size_t kProbeUnits = 12;
/// The share of a time limit that choosing may take.
constexpr double kTimeShare = 0.3;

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

/// The inputs whose weights the probe can best do without, in falling order of position.
std::vector<Candidate> least_missed(const Workbench& bench, const Learner& probe, size_t count) {
  std::vector<double> gains;
  for (size_t input = 0; input < bench.rows.inputs(); ++input) {
    Learner blind = probe;
    for (size_t unit = 0; unit < probe.network.shape.hidden()[0].units; ++unit)
      blind.network.unit(0, unit)[1 + input] = 0;
    measure(bench, {&blind, 1});
    gains.push_back(-blind.losses.training);
  }
  std::vector<Candidate> inputs(count);
  rank_candidates(gains, inputs);
  std::ranges::sort(inputs, std::greater{}, &Candidate::index);
  return inputs;
}

}  // namespace

// Backward elimination. Retraining between drops lets a column take over from its near copy.
Schema most_useful_inputs(const AutomaticMethod& method, const Job& job, const Deadline& deadline,
                          size_t keep) {
  Schema schema = job.schema;
  Network network(
      Architecture(schema.inputs.size(), {{0}, {schema.outputs(), Activation::linear}}));
  const Training training{.evaluations = 60, .precision = Precision::mixed, .should_stop = [&] {
                            return deadline.passed(kTimeShare);
                          }};
  while (schema.inputs.size() > keep) {
    const Split split = split_rows(method, job, schema);
    // Only a fold's training rows choose, so that its held-out rows can still judge.
    const Fold fold = centred_fold(split.rows, schema.task, split.folds[0]);
    const auto engine = job.backend.load(split.rows, nullptr);
    const Workbench bench{split.rows, *engine, job.threads()};
    const double penalty = 0.1 / fold.training_weight;
    std::vector<Learner> probe{{network, &fold, {penalty, penalty}}};
    while (probe[0].network.shape.hidden()[0].units < kProbeUnits) {
      probe = add_best_units(bench, probe, {}, 1, Random(job.options.seed).fork("probe"));
      train(bench, probe, training);
    }
    train(bench, probe, training);
    network = probe[0].network;
    const size_t excess = schema.inputs.size() - keep;
    for (const Candidate& input :
         least_missed(bench, probe[0], deadline.passed(kTimeShare) ? excess : 1 + excess / 5)) {
      network = without_input(network, input.index);
      schema.inputs.erase(schema.inputs.begin() + static_cast<std::ptrdiff_t>(input.index));
    }
  }
  return schema;
}

}  // namespace growmlp::automatic
