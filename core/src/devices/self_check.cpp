// Every operation that a fit can use, on small cases.
#include <algorithm>

#include "growmlp/devices.hpp"
#include "growmlp/population.hpp"
#include "growmlp/training.hpp"
#include "reference_backend.hpp"

namespace growmlp {
namespace {

using Results = std::vector<std::vector<double>>;

constexpr size_t kCaseInputs = 3;
constexpr size_t kCaseMembers = 3;
constexpr Layer kCaseOutputs{2, Activation::linear};

std::vector<double> normals(size_t count, Random& random, double spread = 1) {
  std::vector<double> values(count);
  for (double& value : values) value = spread * random.normal();
  return values;
}

/// The targets add up to 1, so that they suit the cross-entropy too.
MemoryRows case_rows(size_t count) {
  Random random(0);
  MemoryRows rows(kCaseInputs, kCaseOutputs.units);
  for (size_t row = 0; row < count; ++row) {
    const std::vector<double> x = normals(kCaseInputs, random);
    const double share = (1 + std::sin(x[0] * x[1] + x[2])) / 2;
    rows.add(x, std::vector{share, 1 - share}, 0.5 + random.uniform(), row % 4);
  }
  return rows;
}

struct CaseMembers {
  Architecture shape;
  std::vector<double> weights;
  std::vector<double> gradients;
  std::vector<Member> members;

  CaseMembers(const std::vector<Layer>& layers, const Fold& fold, Random& random)
      : shape(kCaseInputs, layers),
        weights(normals(kCaseMembers * shape.weight_count(), random)),
        gradients(weights.size()) {
    for (size_t first = 0; first < weights.size(); first += shape.weight_count()) {
      members.push_back({std::span(weights).subspan(first, shape.weight_count()),
                         &fold,
                         {1e-4, 1e-4},
                         std::span(gradients).subspan(first, shape.weight_count())});
    }
  }

  void evaluate(Engine& engine, const Request& request, Results& results) {
    engine.evaluate(shape, request, members);
    results.insert(results.end(), {weights, gradients});
    for (const Member& member : members)
      results.push_back({member.losses.training, member.losses.held_out, member.losses.criterion});
  }
};

Results sum_over_rows(Engine& engine, const RowSource& rows, Precision precision) {
  constexpr size_t kCandidates = 5;
  Random random(1);
  const Fold centred = centred_fold(rows, Task::regress, 0b0111);
  const Fold plain = plain_fold(rows, 0b0111);
  CaseMembers one({{7}, kCaseOutputs}, centred, random);
  CaseMembers classifiers({{7}, kCaseOutputs}, plain, random);
  CaseMembers deep({{5}, {4, Activation::smooth_relu}, kCaseOutputs}, plain, random);
  Results results;
  Request request{.objective = Objective::cross_entropy, .held_out = true, .precision = precision};
  classifiers.evaluate(engine, request, results);
  deep.evaluate(engine, request, results);
  for (const Objective objective : {Objective::squared_error, Objective::criterion}) {
    request.objective = objective;
    one.evaluate(engine, request, results);
  }
  if (precision == Precision::mixed) return results;

  results.push_back(engine.drop_costs(one.shape, one.members));
  results.push_back(engine.derivative_moments(one.shape, std::span(one.members).first(1)));
  const auto units = normals(kCaseMembers * kCandidates * (1 + kCaseInputs), random);
  results.emplace_back();
  for (const RankedUnit& candidate : engine.screen(one.shape, one.members, units, kCandidates))
    results.back().push_back(candidate.gain);
  const std::vector<std::uint8_t> unmarked(rows.rows(), 1);
  const auto equations = normals(kCaseMembers * (1 + kCaseInputs) * (1 + kCaseInputs + 2), random);
  const Cover cover = engine.cover({equations, kCaseMembers, unmarked, 2});
  results.push_back(cover.units);
  results.emplace_back(cover.counts.begin(), cover.counts.end());
  Network network(one.shape);
  std::ranges::copy(one.members[0].weights, network.weights.begin());
  results.push_back(engine.forward(network, 1));
  return results;
}

Results search_briefly(Engine& engine, const RowSource& rows, Precision precision) {
  Random random(2);
  const Fold fold = centred_fold(rows, Task::regress);
  Results results;
  for (const Optimiser optimiser : {Optimiser::lbfgs, Optimiser::bfgs}) {
    Learner learner{Network({kCaseInputs, {{3}, kCaseOutputs}}), &fold, {1e-3, 1e-3}};
    learner.network.weights = normals(learner.network.weights.size(), random);
    train({rows, engine}, {&learner, 1},
          {.optimiser = optimiser, .evaluations = 8, .precision = precision});
    results.push_back(learner.network.weights);
  }
  return results;
}

/// The wide member has a side that is not preconditioned.
Results train_in_minibatches(Engine& engine, const RowSource& /*rows*/, Precision precision) {
  constexpr size_t kSteps = 3;
  Random random(3);
  const InputCurve curve{1, {{-1, -0.2, 0.5, 2}, {0.3, -0.1, 0.2, 0}}};
  std::vector<Trainee> members;
  for (const std::vector<Layer>& layers :
       {std::vector<Layer>{{6, Activation::smooth_relu}, {5}, kCaseOutputs},
        {{301}, kCaseOutputs}}) {
    Network network({kCaseInputs + 1, layers});
    network.weights = normals(network.weights.size(), random, 0.3);
    members.push_back(
        {.learned = {network, {curve}},
         .schedule = {.steps = kSteps,
                      .batch_rows = 21,
                      .rate = 0.2,
                      .decay = 0.1,
                      .scale_rate = 1,
                      .damping = 0.01},
         .objective = members.empty() ? Objective::cross_entropy : Objective::squared_error,
         .training_parts = 0b0111});
  }
  engine.advance(members, kSteps, precision);
  Results results;
  for (const Trainee& member : members) {
    results.insert(
        results.end(),
        {member.learned.network.weights, member.learned.curves[0].curve.heights, {member.loss}});
  }
  results.push_back(engine.outputs(members[0].learned, precision));
  return results;
}

double largest_difference(const Results& actual, const Results& expected) {
  double largest = 0;
  for (size_t group = 0; group < actual.size(); ++group) {
    double scale = 0;
    for (const double value : expected[group]) scale = std::max(scale, std::abs(value));
    for (size_t i = 0; i < expected[group].size(); ++i) {
      const double difference = std::abs(actual[group].at(i) - expected[group][i]) / scale;
      largest = std::max(largest, std::isnan(difference) ? INFINITY : difference);
    }
  }
  return largest;
}

}  // namespace

double difference_from_reference(const Backend& backend) {
  struct Case {
    Results (*run)(Engine&, const RowSource&, Precision);
    /// Few rows and many take different paths on a GPU.
    size_t rows;
    /// What a difference counts for, in float64 and in mixed precision. Steps amplify rounding, and
    /// L-BFGS's pairs may be float32.
    double weight = 1;
    double mixed_weight = 1e-6;
  };
  const auto reference = make_reference_backend();
  double largest = 0;
  for (const Case& each :
       {Case{sum_over_rows, 131}, Case{sum_over_rows, 2100}, Case{search_briefly, 131, 1e-4},
        Case{train_in_minibatches, 131, 1e-2, 2e-7}}) {
    const MemoryRows rows = case_rows(each.rows);
    const auto own = backend.load(rows, nullptr);
    const auto plain = reference->load(rows, nullptr);
    for (const Precision precision : {Precision::float64, Precision::mixed}) {
      const double difference =
          largest_difference(each.run(*own, rows, precision), each.run(*plain, rows, precision));
      largest = std::max(
          largest, difference * (precision == Precision::mixed ? each.mixed_weight : each.weight));
    }
  }
  return largest;
}

}  // namespace growmlp
