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
  for (const Loss loss : every_loss()) schemas.push_back(with_loss(numbers, loss, table));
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

TEST(EveryLoss, HasANameThatGivesItBack) {
  for (const Loss loss : every_loss()) EXPECT_EQ(loss_named(name_of(loss)), loss);
  for (const char* text : {"", "quantile", "quantile:", "quantile:1", "quantile:nan",
                           "quantile:0.5x", "tweedie:1", "tweedie:2", "poisson:0", "huber"})
    EXPECT_FALSE(loss_named(text)) << text;
}

TEST(EveryLoss, GrowsWithItsUnitAsItsDegreeSays) {
  for (const Loss loss : every_loss()) {
    const LossEntry entry = entry_of(loss);
    const auto at_unit = [&](double unit) {
      const double output = entry.link == Link::exponential ? std::log(2 * unit) : 2 * unit;
      return entry.row_loss(std::array{output}, std::array{0.3 * unit});
    };
    EXPECT_NEAR(at_unit(10) / at_unit(1), std::pow(10, entry.degree), 1e-9) << entry.name;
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
    const LossEntry loss = loss_of(model.schema);
    const Model loaded = model_from_text(model_to_text(model), "");
    EXPECT_EQ(loaded.schema.loss, model.schema.loss);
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
