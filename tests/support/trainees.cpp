#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

InputCurve random_curve(size_t input, size_t bins, std::uint64_t seed) {
  InputCurve result{input, {{}, random_values(bins + 1, seed)}};
  for (size_t knot = 0; knot <= bins; ++knot) {
    const double even = 2 * static_cast<double>(knot) / static_cast<double>(bins) - 1;
    result.curve.knots.push_back(even + even * even * even / 2);
    result.curve.heights[knot] /= 4;
  }
  return result;
}

}  // namespace

std::vector<Trainee> varied_trainees(const RowSource& rows, Task task,
                                     std::span<const double> teacher_outputs) {
  std::vector<Trainee> members;
  const auto add = [&](std::vector<Layer> layers, std::vector<InputCurve> curves,
                       const Schedule& schedule) -> Trainee& {
    layers.push_back({rows.targets(), Activation::linear});
    Network network = random_network({rows.inputs() + curves.size(), layers}, members.size());
    for (double& weight : network.weights) weight /= 3;
    members.push_back(
        {.learned = {network, std::move(curves)},
         .schedule = schedule,
         .objective = task == Task::classify ? Objective::cross_entropy : Objective::squared_error,
         .seed = members.size()});
    return members.back();
  };
  constexpr Activation kSmooth = Activation::smooth_relu;
  add({{19, kSmooth}, {7, kSmooth}},
      {random_curve(0, 70, 1), random_curve(0, 70, 2), random_curve(0, 1, 3),
       random_curve(4, 5, 4)},
      {.steps = 34,
       .batch_rows = 70,
       .decay = 0.5,
       .curve_rate = 2,
       .curve_decay = 0.3,
       .scale_rate = 2})
      .training_parts = 0b1101;
  add({{9, Activation::tanh}}, {random_curve(2, 16, 5)}, {.steps = 20, .batch_rows = 64})
      .teacher_outputs = teacher_outputs;
  add({{67, kSmooth}}, {}, {.steps = 12, .batch_rows = 33, .decay = 1, .preconditioned = false});
  add({{6, Activation::gelu}, {5, Activation::sine}}, {}, {.steps = 8, .batch_rows = 40});
  add({}, {random_curve(1, 3, 6)}, {.steps = 5, .batch_rows = 1, .scale_rate = 1});
  return members;
}

void prune_every_third(Trainee& member) {
  Architecture& shape = member.learned.network.shape;
  std::vector<std::uint8_t> mask(shape.weight_count(), 1);
  for (const PlacedLayer& layer : shape.layers()) {
    for (size_t i = 0; i < layer.units * layer.width; i += 3)
      mask[layer.offset + i] = i % layer.width == 0 ? 1 : 0;
  }
  shape = {shape.inputs(), {shape.layers().begin(), shape.layers().end()}, mask};
}

std::vector<double> numbers_of(const CurvedNetwork& network) {
  std::vector<double> numbers = network.network.weights;
  for (const InputCurve& each : network.curves)
    numbers.insert(numbers.end(), each.curve.heights.begin(), each.curve.heights.end());
  return numbers;
}

}  // namespace growmlp::test
