#include <algorithm>

#include "growmlp/devices.hpp"
#include "growmlp/random.hpp"
#include "reference_backend.hpp"

namespace growmlp {
namespace {

using Results = std::vector<std::vector<double>>;

std::vector<double> normals(size_t count, Random& random) {
  std::vector<double> values(count);
  for (double& value : values) value = random.normal();
  return values;
}

/// Few rows and many take different paths on the GPU.
Results run_every_operation(const Backend& backend, size_t row_count, Precision precision) {
  constexpr size_t kInputs = 3;
  constexpr size_t kMembers = 3;
  constexpr size_t kCandidates = 5;
  Random random(0);
  MemoryRows rows(kInputs, 2);
  for (size_t row = 0; row < row_count; ++row) {
    const std::vector<double> x = normals(kInputs, random);
    rows.add(x, std::vector{std::sin(x[0] * x[1]), x[2] * x[2]}, 0.5 + random.uniform(), row % 4);
  }
  const Fold fold = centred_fold(rows, Task::regress, 0b0111);
  Network network(Architecture(kInputs, {{7}, {2, Activation::linear}}));
  const Architecture& shape = network.shape;
  std::vector<double> weights = normals(kMembers * shape.weight_count(), random);
  std::vector<double> gradients(weights.size());
  std::vector<Member> members;
  for (size_t first = 0; first < weights.size(); first += shape.weight_count()) {
    members.push_back({std::span(weights).subspan(first, shape.weight_count()),
                       &fold,
                       {1e-4, 1e-4},
                       std::span(gradients).subspan(first, shape.weight_count())});
  }

  const auto engine = backend.load(rows, nullptr);
  Results results;
  for (const Objective objective : {Objective::squared_error, Objective::criterion}) {
    engine->evaluate(shape, {.objective = objective, .held_out = true, .precision = precision},
                     members);
    results.insert(results.end(), {weights, gradients});
    for (const Member& member : members) {
      results.push_back({member.losses.training, member.losses.held_out, member.losses.criterion});
    }
  }
  if (precision == Precision::mixed) return results;
  results.push_back(engine->drop_costs(shape, members));
  const auto units = normals(kMembers * kCandidates * (1 + kInputs), random);
  results.emplace_back();
  for (const Candidate& candidate : engine->screen(shape, members, units, kCandidates)) {
    results.back().push_back(candidate.gain);
  }
  const std::vector<std::uint8_t> unmarked(row_count, 1);
  const auto equations = normals(kMembers * (1 + kInputs) * (1 + kInputs + 2), random);
  const Cover cover = engine->cover({equations, kMembers, unmarked, 2});
  results.push_back(cover.units);
  results.emplace_back(cover.counts.begin(), cover.counts.end());
  std::ranges::copy(members[0].weights, network.weights.begin());
  results.push_back(engine->forward(network, 1));
  return results;
}

}  // namespace

// A difference in mixed precision counts for a millionth.
double difference_from_reference(const Backend& backend) {
  double largest = 0;
  for (const auto& [rows, precision] : {std::pair{131, Precision::float64},
                                        {2100, Precision::float64},
                                        {131, Precision::mixed},
                                        {2100, Precision::mixed}}) {
    const double weight = precision == Precision::mixed ? 1e-6 : 1;
    const Results expected = run_every_operation(*make_reference_backend(), rows, precision);
    const Results actual = run_every_operation(backend, rows, precision);
    for (size_t group = 0; group < expected.size(); ++group) {
      double scale = 0;
      for (const double value : expected[group]) scale = std::max(scale, std::abs(value));
      for (size_t i = 0; i < expected[group].size(); ++i) {
        const double difference =
            weight * std::abs(actual[group].at(i) - expected[group][i]) / scale;
        largest = std::max(largest, std::isnan(difference) ? INFINITY : difference);
      }
    }
  }
  return largest;
}

}  // namespace growmlp
