// Models with input curves and pruned weights.
#include <gmock/gmock.h>

#include "engine/network.hpp"
#include "growmlp/error.hpp"
#include "growmlp/model.hpp"
#include "model/model_text.hpp"
#include "model/sparse_forward.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

Curve random_curve(size_t knots, std::uint64_t seed) {
  Curve curve{random_values(knots, knots), random_values(knots, seed)};
  std::ranges::sort(curve.knots);
  const double at_zero = curve(0);
  for (double& height : curve.heights) height -= at_zero;
  return curve;
}

/// Keeps about this share of the weights, and leaves the first unit with none.
Network pruned(const Architecture& dense, double kept) {
  Network network = random_network(dense);
  std::vector<std::uint8_t> mask(dense.weight_count(), 1);
  Random random(5);
  for (const PlacedLayer& layer : dense.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      for (size_t k = 1; k <= layer.fan_in(unit); ++k) {
        if (layer.row(unit) > 0 && random.uniform(0, 1) < kept) continue;
        mask[layer.row(unit) + k] = 0;
        network.weights[layer.row(unit) + k] = 0;
      }
    }
  }
  network.shape =
      Architecture(dense.inputs(), {dense.layers().begin(), dense.layers().end()}, mask);
  return network;
}

/// For `curved_table`: x0 gives its number and three curves, of which two share knots, and x1 gives
/// only a curve.
Model curved_model(Activation activation, double kept) {
  const Variable x0{"x0", 100, 12};
  Schema schema{Task::regress,
                {x0, x0, x0, x0, {"x1", 0.1, 0.8, AsinhTransform{0.2, 0.5}}},
                {{"y", 1, 2}},
                {}};
  const std::array<size_t, 4> knots{129, 129, 2, 12};
  for (size_t k = 0; k < knots.size(); ++k) schema.inputs[k + 1].curve = random_curve(knots[k], k);
  const Architecture dense(5, {{30, activation}, {17, activation}, {1, Activation::linear}});
  return {schema, pruned(dense, kept)};
}

/// One row's signals, as a program with only the headers of the first release computes them.
std::vector<double> signals_of(const Model& model, const Table& table, size_t row) {
  std::vector<double> signals;
  signals.reserve(model.schema.inputs.size());
  for (const Variable& input : model.schema.inputs)
    signals.push_back(input.scaled(table.number(table.find(input.name), row)));
  signals.resize(model.network.shape.signal_count());
  propagate(model.network.shape, model.network.weights, signals);
  return signals;
}

bool pruned_weights_are_zero(const Architecture& shape, std::span<const double> weights) {
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!shape.has_weight(i) && weights[i] != 0) return false;
  }
  return true;
}

TEST(PrunedModel, PredictionAgreesWithThePlainFunctions) {
  using enum Activation;
  const Table table = curved_table(601, Task::regress, 1);
  for (const auto& [activation, kept] :
       {std::pair{tanh, 0.15}, {tanh, 0.9}, {relu, 0.15}, {smooth_relu, 0.15}, {hard_tanh, 0.15}}) {
    const Model model = curved_model(activation, kept);
    const Architecture& shape = model.network.shape;
    ASSERT_EQ(gains_from_sparsity(shape), kept < 0.5);
    EXPECT_EQ(model.parameters(),
              std::ranges::count(shape.mask(), 1) + 3L * 129 + 2L * 2 + 2L * 12);
    std::vector<double> outputs;
    std::vector<double> states;
    for (size_t row = 0; row < table.rows(); ++row) {
      const std::vector<double> signals = signals_of(model, table, row);
      outputs.push_back(1 + 2 * signals.back());
      states.insert(states.end(), signals.begin() + 5, signals.begin() + 35);
    }
    const std::vector<double> predicted = predict(model, table, {Device::cpu, 1}).values;
    EXPECT_TRUE(close(predicted, outputs, 1e-13));
    EXPECT_EQ(predict(model, table, {Device::cpu, 2}).values, predicted);
    EXPECT_TRUE(close(hidden_states(model, table, 0, {Device::cpu, 1}), states, 1e-13));
  }
}

TEST(PrunedModel, TheSparsePassFollowsEveryWiring) {
  const MemoryRows rows = random_rows({});
  const auto backend = open_backend({Device::reference});
  const auto engine = backend->load(rows, nullptr);
  for (const Architecture& dense : every_kind_of_network(2)) {
    if (std::ranges::count(dense.layers(), Activation::radial, &Layer::activation) > 0) continue;
    const Network network = pruned(dense, 0.6);
    const size_t last = dense.hidden().size();
    EXPECT_TRUE(
        close(sparse_forward(rows, network, last, 1), engine->forward(network, last), 1e-13));
  }
}

TEST(PrunedModel, TheSparseTanhIsAccurateAtEverySize) {
  MemoryRows rows(1, 1);
  double x = 1e-300;
  while (x < 1e300) {
    for (const double signed_x : {x, -x}) rows.add(std::array{signed_x}, std::array{0.0});
    x *= std::abs(std::log10(x)) < 3 ? 1.05 : 1e20;
  }
  Network network(Architecture(1, {{1, Activation::tanh}}));
  network.weights = {0, 1};
  const std::vector<double> states = sparse_forward(rows, network, 0, 1);
  for (size_t row = 0; row < rows.rows(); ++row) {
    ASSERT_NEAR(states[row] / std::tanh(rows.inputs_of(row)[0]), 1, 2e-15)
        << rows.inputs_of(row)[0];
  }
}

TEST(PrunedModel, EveryKindOfNetworkIsSavedExactly) {
  Model model = curved_model(Activation::tanh, 1);
  model.schema.inputs.resize(3);
  for (const Architecture& dense : every_kind_of_network(1)) {
    model.network = pruned(dense, 0.5);
    const std::string text = model_to_text(model);
    const Model loaded = model_from_text(text, "");
    EXPECT_EQ(loaded.schema, model.schema);
    EXPECT_EQ(loaded.network.shape, model.network.shape);
    EXPECT_EQ(loaded.network.weights, model.network.weights);
    EXPECT_EQ(text.find("knots"), text.rfind("knots"));
  }
  model.network.weights[1] = 1;
  EXPECT_THROW(model_to_text(model), InputError);
}

TEST(PrunedModel, CurvesOfOneColumnMustShareItsScaling) {
  Model model = curved_model(Activation::tanh, 1);
  model.schema.inputs[2].offset += 1;
  EXPECT_THROW(predict(model, curved_table(3, Task::regress, 1)), InputError);
}

TEST(PrunedModel, ShrinkingTwiceGivesEachNetworkItsOwnInputs) {
  Model model = curved_model(Activation::tanh, 1);
  const Network tiny = pruned({5, {{1, Activation::linear}}}, 0);
  const size_t tiny_size = Model{model.schema, tiny}.parameters();
  const std::vector<Variable> own{{"x1", 3, 4}};
  const Network wide = random_network({1, {{150}, {1, Activation::linear}}});
  model.curve = {{{}, tiny_size, 2, {{model.schema.inputs, tiny}}},
                 {{150}, wide.shape.parameter_count(), 1, {{own, wide}}}};
  const auto shrunk = [](const Model& from, size_t parameters) {
    return smaller_model(model_from_text(model_to_text(from), ""), parameters);
  };
  const Model once = shrunk(model, wide.shape.parameter_count());
  EXPECT_EQ(once.schema.inputs, own);
  EXPECT_EQ(once.network.weights, wide.weights);
  const Model twice = shrunk(once, tiny_size);
  EXPECT_EQ(twice.schema, model.schema);
  EXPECT_EQ(twice.network.shape, tiny.shape);
}

TEST(PrunedModel, OnlyAPointWithOtherInputsSavesThem) {
  Model model = curved_model(Activation::tanh, 1);
  const auto lists_of_inputs = [&] {
    const std::string text = model_to_text(model);
    return text.find("\"inputs\"") == text.rfind("\"inputs\"") ? 1 : 2;
  };
  model.curve = {{{}, 1, 2, {{model.schema.inputs, model.network}}}};
  EXPECT_EQ(lists_of_inputs(), 1);
  model.curve[0].kept.value().inputs[4].offset += 1;
  EXPECT_EQ(lists_of_inputs(), 2);
}

TEST(PrunedModel, AFileCannotAskForHugeCopiesOfItsInputs) {
  const Model model{{Task::regress, {{std::string(1'000'000, 'x')}}, {{"y"}}, {}},
                    Network({1, {{1, Activation::linear}}})};
  std::string points = "[";
  for (size_t k = 0; k < 500; ++k) points += R"({"layers": []},)";
  points.back() = ']';
  std::string text = model_to_text(model);
  text.replace(text.rfind("[]"), 2, points);
  EXPECT_THAT([&] { model_from_text(text, ""); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("so many inputs")));
}

TEST(PrunedModel, ReshapingKeepsTheMaskWithItsWeights) {
  for (const Architecture& dense : every_kind_of_network(2)) {
    const Network network = pruned(dense, 0.5);
    const PlacedLayer& last = dense.hidden().back();
    const Network wider = with_unit(network, random_values(last.width, 1));
    EXPECT_EQ(wider.shape.parameter_count(), network.shape.parameter_count() + last.width + 2);
    EXPECT_EQ(without_unit(wider, last.units).shape, network.shape);
    EXPECT_EQ(with_output_activation(network, Activation::linear).shape, network.shape);

    const Network narrower = without_unit(network, 1);
    EXPECT_TRUE(pruned_weights_are_zero(narrower.shape, narrower.weights));
    EXPECT_EQ(narrower.shape.parameter_count(),
              narrower.weights.size() - std::ranges::count(narrower.weights, 0.0));

    const Architecture deeper = with_layer(network, {3}).shape;
    for (size_t i = 0; i < deeper.weight_count(); ++i)
      EXPECT_EQ(deeper.has_weight(i), i >= dense.output().offset || network.shape.has_weight(i));
  }
}

TEST(PrunedModel, TrainingLeavesPrunedWeightsAtZero) {
  const MemoryRows rows = random_rows({});
  const auto backend = open_backend({Device::cpu, 1});
  const auto engine = backend->load(rows, nullptr);
  const Fold fold = centred_fold(rows, Task::regress);
  const Learner start{pruned({3, {{5, Activation::tanh, true}, {2, Activation::linear}}}, 0.5),
                      &fold};
  const Architecture& shape = start.network.shape;
  EXPECT_TRUE(pruned_weights_are_zero(
      shape, evaluate(*engine, {start}, {.objective = Objective::squared_error}).gradients[0]));
  EXPECT_THROW(evaluate(*engine, {start}, {}), std::invalid_argument);
  EXPECT_EQ(drop_cheapest_units({rows, *engine}, start, 2).size(), 2);

  for (const Optimiser optimiser : {Optimiser::lbfgs, Optimiser::evolution}) {
    for (const Objective objective : {Objective::squared_error, Objective::criterion}) {
      Learner learner = start;
      train({rows, *engine}, {&learner, 1},
            {.objective = objective, .optimiser = optimiser, .evaluations = 40});
      const Architecture& after = learner.network.shape;
      EXPECT_NE(learner.network.weights, start.network.weights);
      EXPECT_TRUE(pruned_weights_are_zero(after, learner.network.weights));
      for (size_t i = 0; i < shape.weight_count(); ++i) {
        const bool solved = objective == Objective::criterion && i >= shape.output().offset;
        EXPECT_EQ(after.has_weight(i), solved || shape.has_weight(i));
      }
    }
  }
}

}  // namespace
}  // namespace growmlp::test
