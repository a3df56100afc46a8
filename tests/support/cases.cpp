#include "support/cases.hpp"

#include "engine/losses.hpp"
#include "optim/learners.hpp"

namespace growmlp::test {

MemoryRows random_rows(const RowsSpec& spec, std::uint64_t seed) {
  Random random(seed);
  MemoryRows rows(spec.inputs, spec.targets);
  std::vector<double> x(spec.inputs);
  std::vector<double> y(spec.targets);
  for (size_t row = 0; row < spec.rows; ++row) {
    for (double& value : x) value = random.normal();
    for (size_t c = 0; c < y.size(); ++c) {
      y[c] = std::sin(2 * x[c % x.size()] + x[0]) + 0.3 * random.normal();
    }
    if (spec.task == Task::classify) {
      const double threshold = y.size() == 1 ? 0.2 : std::ranges::max(y);
      for (double& value : y) value = value >= threshold ? 1 : 0;
    }
    rows.add(x, y, spec.weighted ? random.uniform(0.1, 3) : 1,
             spec.sorted_parts ? 4 * row / spec.rows : row % 4);
  }
  return rows;
}

std::vector<double> random_values(size_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<double> values(count);
  for (double& value : values) value = 0.7 * random.normal();
  return values;
}

Network random_network(const Architecture& shape, std::uint64_t seed) {
  Network network(shape);
  Random random(seed);
  for (size_t index = 0; index < shape.layers().size(); ++index) {
    const PlacedLayer& layer = shape.layers()[index];
    for (size_t j = 0; j < layer.units; ++j) {
      const std::span<double> unit = network.unit(index, j);
      for (double& weight : unit) weight = 1.5 * random.normal() / std::sqrt(unit.size());
      if (layer.activation == Activation::radial) unit[0] -= std::log(unit.size());
    }
  }
  return network;
}

Table curved_table(size_t rows, Task task, std::uint64_t seed) {
  Random random(seed);
  std::vector<double> x0;
  std::vector<double> x1;
  std::vector<std::string> y;
  for (size_t row = 0; row < rows; ++row) {
    const double a = random.uniform(-2, 2);
    const double b = random.uniform(-2, 2);
    x0.push_back(100 + 10 * a);
    x1.push_back(b);
    const double value = std::tanh(2 * a + b) * std::tanh(a - b);
    y.push_back(task == Task::regress ? std::to_string(value + 0.02 * random.normal())
                                      : (value > 0 ? "up" : "down"));
  }
  Table table;
  table.add_column("x0", x0);
  table.add_column("x1", x1);
  table.add_text_column("y", y);
  return table;
}

Evaluation evaluate(Engine& engine, std::vector<Learner> learners, const Request& request,
                    const LayerCriterion& criterion) {
  Evaluation result{std::move(learners), {}};
  result.gradients.resize(result.learners.size());
  std::vector<Member> members;
  for (size_t k = 0; k < result.learners.size(); ++k) {
    members.push_back(member_of(result.learners[k]));
    if (request.gradient) result.gradients[k].assign(members[k].weights.size(), NAN);
    members[k].gradient = result.gradients[k];
  }
  if (criterion) {
    engine.evaluate_criterion(shared_shape(result.learners), request, members, criterion);
  } else {
    engine.evaluate(shared_shape(result.learners), request, members);
  }
  for (size_t k = 0; k < members.size(); ++k) result.learners[k].losses = members[k].losses;
  return result;
}

testing::AssertionResult close(std::span<const double> actual, std::span<const double> expected,
                               double tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  double scale = 0;
  for (const double value : expected) scale = std::max(scale, std::abs(value));
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance * scale) continue;
    return testing::AssertionFailure()
           << "entry " << i << " is " << actual[i] << ", not " << expected[i] << ": off by "
           << std::abs(actual[i] - expected[i]) / scale << " of the scale";
  }
  return testing::AssertionSuccess();
}

std::vector<Loss> every_loss() {
  std::vector<Loss> losses{{Loss::tweedie, 1.2}, {Loss::quantile, 0.9}};
  for (Loss loss; !entry_of(loss).name.empty(); loss = static_cast<Loss::Kind>(loss.kind + 1))
    losses.push_back(loss);
  return losses;
}

std::vector<Architecture> every_kind_of_network(size_t outputs) {
  using enum Activation;
  const Layer plain{outputs, linear};
  const Layer shortcuts{outputs, linear, false, true};
  return {
      {3, {{5}, plain}},
      {3, {{5}, shortcuts}},
      {3, {{6, tanh, true}, plain}},
      {3, {{4, radial}, plain}},
      {3, {{3, radial, true}, shortcuts}},
      {3, {{4}, {3}, plain}},
      {3, {{4, tanh, true}, {3, tanh, true, true}, shortcuts}},
      {3, {{4}, {3, radial}, shortcuts}},
      {3, {{3, radial}, {2, relu}, {4, tanh, false, true}, plain}},
      {3, {{4, smooth_relu}, plain}},
      {3, {{4, smooth_relu}, {3, smooth_relu}, plain}},
      {3, {{4, hard_tanh}, plain}},
      {3, {{4, sign}, plain}},
      {3, {{14, sine}, plain}},
      {3, {{4, gelu}, shortcuts}},
      {3, {{3, gelu, true}, {3, sine}, {2, sine, true, true}, plain}},
  };
}

}  // namespace growmlp::test
