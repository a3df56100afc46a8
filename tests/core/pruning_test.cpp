#include "growth/pruning.hpp"

#include "growth/unit_pruning.hpp"
#include "minibatch.hpp"
#include "model/assembly.hpp"
#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

class Pruning : public testing::Test {
 protected:
  /// Two layers on five inputs, with two curves of the first and one of the last.
  CurvedNetwork curved() const {
    CurvedNetwork network = varied_trainees(rows_, Task::regress, {})[0].learned;
    network.curves[2].input = 3;
    return network;
  }
  std::vector<double> outputs(const CurvedNetwork& network, size_t row) const {
    const std::vector<double> signals = reference::curved_signals(network, rows_.inputs_of(row));
    return {signals.end() - 2, signals.end()};
  }
  static std::vector<double> squares(std::vector<double> values) {
    for (double& value : values) value *= value;
    return values;
  }

  MemoryRows rows_ = random_rows({.rows = 40, .inputs = 5});
  Schema schema_{Task::regress, {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}}, {{"y"}, {"z"}}, {}};
};

TEST_F(Pruning, MeetsAnyBudgetAndTheModelIsTheSameFunctionOfThatSize) {
  for (const size_t budget : {2, 9, 30, 100, 300, 400, 10000}) {
    CurvedNetwork network = curved();
    prune_weights(network, squares(network.network.weights), budget);
    const Model model = assemble_model(schema_, compacted(network));
    EXPECT_LE(live_parameters(network), budget);
    EXPECT_EQ(model.parameters(), live_parameters(network));
    for (size_t row = 0; row < rows_.rows(); ++row) {
      std::vector<double> signals;
      signals.reserve(model.schema.inputs.size());
      for (const Variable& input : model.schema.inputs)
        signals.push_back(input.scaled(rows_.inputs_of(row)[input.name[0] - 'a']));
      signals.resize(model.network.shape.signal_count());
      propagate(model.network.shape, model.network.weights, signals);
      EXPECT_TRUE(close(std::span(signals).last(2), outputs(network, row), 1e-12)) << budget;
    }
  }
}

TEST_F(Pruning, AUnitThatAnotherRepeatsGoesFirstAndHandsOverItsWeights) {
  CurvedNetwork network{random_network({5, {{6}, {2, Activation::linear}}})};
  std::ranges::copy(network.network.unit(0, 1), network.network.unit(0, 4).begin());
  const std::vector<CurvedNetwork> smaller = with_fewer_units(
      network, squares(network.network.weights), rows_, std::array<size_t, 2>{5, 3});
  EXPECT_EQ(compacted(smaller[0]).network.shape.hidden_sizes(), std::vector<size_t>{5});
  EXPECT_EQ(compacted(smaller[1]).network.shape.hidden_sizes(), std::vector<size_t>{3});
  for (size_t row = 0; row < rows_.rows(); ++row)
    EXPECT_TRUE(close(outputs(compacted(smaller[0]), row), outputs(network, row), 0.02)) << row;
}

TEST_F(Pruning, AColumnWithNoWeightIsLeftOut) {
  CurvedNetwork network{Network(Architecture(5, {{2, Activation::linear}}))};
  network.network.weights = {1, 0.1, 2, 0.1, 0.1, 0.1, 1, 0.1, 0.1, 0.1, 0.1, 3};
  prune_weights(network, squares(network.network.weights), 4);
  const Model model = assemble_model(schema_, compacted(network));
  EXPECT_EQ(model.schema.input_columns(), (std::vector<std::string>{"b", "e"}));
  EXPECT_EQ(model.network.weights, (std::vector<double>{1, 2, 0, 1, 0, 3}));
}

TEST_F(Pruning, TheKnotsThatStayAreThoseWhereTheCurveBends) {
  const InputDistributions distributions(schema_, rows_);
  Curve step{distributions.knots(0, 16), std::vector<double>(17, 0)};
  std::fill(step.heights.begin() + 6, step.heights.end(), 1);
  CurvedNetwork network{Network(Architecture(6, {{2, Activation::linear}})), {{0, step}}};
  network.network.weights.assign(14, 0.01);
  network.network.weights[6] = 1;
  prune_curves(network, squares(network.network.weights), 20, distributions);
  EXPECT_EQ(network.curves[0].curve.knots,
            (std::vector{step.knots[0], step.knots[5], step.knots[6], step.knots[16]}));
}

TEST_F(Pruning, ACommonValueTakesOnlyOneKnot) {
  MemoryRows rows(5, 2);
  for (size_t row = 0; row < 1000; ++row) {
    rows.add(std::vector<double>(5, row < 900 ? 0 : static_cast<double>(row)),
             std::array{0.0, 0.0});
  }
  EXPECT_GE(InputDistributions(schema_, rows).knots(0, 16).size(), 13);
}

}  // namespace
}  // namespace growmlp::test
