// What every loss must keep to. A new entry is tested by these without a change.
#include "engine/losses.hpp"

#include <gmock/gmock.h>

#include "features/encoding.hpp"
#include "model/model_text.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

/// A table with a positive target, which suits every loss, and a linear model of it.
struct LossCase {
  Table table;
  Model model;
};

std::vector<LossCase> case_of_every_loss() {
  Table table;
  table.add_column("x", {1, 2, 3, 4, 5, 6, 7});
  table.add_column("y", {2, 9, 2, 9, 2, 30, 2});
  const Schema numbers = infer_schema(table, {.task = Task::regress});
  std::vector<Schema> schemas{infer_schema(table, {.task = Task::classify})};
  for (size_t k = 0; k < regression_losses().size(); ++k)
    schemas.push_back(with_loss(numbers, static_cast<Loss>(k), table));
  std::vector<LossCase> cases;
  cases.reserve(schemas.size());
  for (const Schema& schema : schemas) {
    cases.push_back(
        {table, {schema, random_network({1, {{schema.outputs(), Activation::linear}}})}});
  }
  return cases;
}

double mean_row_loss(const Model& model, const MemoryRows& rows) {
  std::vector<double> signals(model.network.shape.signal_count());
  double sum = 0;
  for (size_t row = 0; row < rows.rows(); ++row) {
    signals[0] = rows.inputs_of(row)[0];
    propagate(model.network.shape, model.network.weights, signals);
    sum += loss_of(model.schema).row_loss(std::span(signals).subspan(1), rows.targets_of(row));
  }
  return sum / static_cast<double>(rows.rows());
}

TEST(EveryLoss, BackEndsGiveItsValueAndItsSlope) {
  constexpr double kStep = 1e-6;
  for (const auto& [table, model] : case_of_every_loss()) {
    SCOPED_TRACE(loss_of(model.schema).name);
    const MemoryRows rows = encode(model.schema, table);
    const Fold fold = plain_fold(rows);
    std::vector<double> slopes;
    for (size_t i = 0; i < model.network.weights.size(); ++i) {
      Model above = model;
      Model below = model;
      above.network.weights[i] += kStep;
      below.network.weights[i] -= kStep;
      slopes.push_back((mean_row_loss(above, rows) - mean_row_loss(below, rows)) / (2 * kStep));
    }
    for (const Device device : {Device::reference, Device::cpu}) {
      const auto result =
          evaluate(*open_backend({device})->load(rows, nullptr), {{model.network, &fold}},
                   {.objective = loss_of(model.schema).objective});
      EXPECT_NEAR(result.learners[0].losses.training, mean_row_loss(model, rows), 1e-9);
      EXPECT_TRUE(close(result.gradients[0], slopes, 1e-6));
    }
  }
}

TEST(EveryLoss, NoNearbyConstantBeatsTheBest) {
  for (auto [table, model] : case_of_every_loss()) {
    const MemoryRows rows = encode(model.schema, table);
    const std::vector<double> best = loss_of(model.schema).best_constant(rows);
    for (size_t c = 0; c < best.size(); ++c)
      std::ranges::copy(std::array{best[c], 0.0}, model.network.unit(0, c).begin());
    // The step is long, since the classes' shares are smoothed.
    for (const double step : {-1.0, 1.0}) {
      Model moved = model;
      moved.network.weights[0] += step;
      EXPECT_GT(mean_row_loss(moved, rows), mean_row_loss(model, rows))
          << loss_of(model.schema).name;
    }
  }
}

TEST(EveryLoss, ASavedModelPredictsItsAnswers) {
  for (const auto& [table, model] : case_of_every_loss()) {
    const LossEntry& loss = loss_of(model.schema);
    const Model loaded = model_from_text(model_to_text(model), "");
    EXPECT_EQ(&loss_of(loaded.schema), &loss);
    const MemoryRows rows = encode(model.schema, table);
    std::vector<double> expected = loss.answers(
        open_backend({})->load(rows, nullptr)->forward(model.network, 0), rows.targets());
    const Variable& target = model.schema.targets[0];
    for (double& value : expected) {
      if (loss.link != Link::softmax) value = target.offset + target.spread * value;
      if (loss.logarithmic) value = std::exp(value);
    }
    EXPECT_TRUE(close(predict(loaded, table).values, expected, 1e-12)) << loss.name;
  }
}

}  // namespace
}  // namespace growmlp::test
