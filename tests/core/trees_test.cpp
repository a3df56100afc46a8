#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "features/level_effects.hpp"
#include "growth/forward_selection.hpp"
#include "trees/boosting.hpp"

namespace growmlp {
namespace {

/// Normal inputs, of which the last is mostly zero, in five parts.
MemoryRows rows_of(
    size_t count, size_t width,
    const std::function<std::vector<double>(std::span<const double>, Random&)>& law) {
  Random random(0);
  std::vector<double> inputs(width);
  MemoryRows rows(width, law(inputs, random).size());
  for (size_t row = 0; row < count; ++row) {
    for (double& input : inputs) input = random.normal();
    if (random.below(5) > 0) inputs.back() = 0;
    rows.add(inputs, law(inputs, random), 1, row % 5);
  }
  return rows;
}

TEST(Trees, FindABinAsAPlainSearchDoes) {
  for (std::vector<float> thresholds; thresholds.size() < 20;
       thresholds.push_back(static_cast<float>(thresholds.size()))) {
    for (int twice = -2; twice < 44; ++twice) {
      const float value = static_cast<float>(twice) / 2;
      EXPECT_EQ(bin_of(thresholds, value),
                std::ranges::lower_bound(thresholds, value) - thresholds.begin());
    }
  }
}

TEST(Trees, LearnThresholdsAndPredictWhatTheyHeldOut) {
  const MemoryRows rows = rows_of(2000, 4, [](auto x, Random& random) {
    return std::vector{(x[0] > 0.5 && x[3] > 0 ? 2 : 0) + (x[0] < -1 ? 1 : 0) +
                       0.1 * random.normal()};
  });
  const Boosted boosted = boost(BinnedRows(rows, 128, Random(0)), std::array{~1U},
                                tree_loss(Objective::squared_error), {0}, {}, 1, Random(0));
  EXPECT_LT(boosted.loss, 0.1 * boosted.first_loss);
  EXPECT_LT(10 * (boosted.gains[0][1] + boosted.gains[0][2]), boosted.gains[0][3]);
  const std::vector<double> outputs = boosted.forests[0].outputs(rows, 3);
  double squares = 0;
  for (size_t row = 0; row < rows.rows(); row += 5)
    squares += std::pow(outputs[row] - rows.targets_of(row)[0], 2);
  EXPECT_NEAR(squares / 400, boosted.loss, 1e-5);
}

TEST(Trees, KeepTheirSplitsAndLearnNewLeavesFromOtherRows) {
  const auto step_of = [](double height) {
    return rows_of(1000, 3, [=](auto x, Random&) { return std::vector{x[0] > 0 ? height : 0}; });
  };
  const TreeLoss loss = tree_loss(Objective::squared_error);
  const Boosting boosting{.most_trees = 60};
  const Forest first = boost(BinnedRows(step_of(1), 64, Random(0)), std::array{~1U}, loss, {0},
                             boosting, 1, Random(0))
                           .forests[0];
  const MemoryRows rows = step_of(-3);
  const Forest again =
      with_new_leaves(first, BinnedRows(rows, 64, Random(0)), kAllParts, loss, boosting, Random(1));
  EXPECT_EQ(again.trees.back().splits[0].threshold, first.trees.back().splits[0].threshold);
  const std::vector<double> outputs = again.outputs(rows, 1);
  double gaps = 0;
  for (size_t row = 0; row < rows.rows(); ++row)
    gaps += std::abs(outputs[row] - rows.targets_of(row)[0]);
  EXPECT_LT(gaps / 1000, 0.15);
}

TEST(Trees, TellManyClassesApart) {
  const MemoryRows rows = rows_of(2000, 4, [](auto x, Random&) {
    std::vector<double> classes(8);
    classes[(x[0] > 0 ? 1 : 0) + (x[1] > 0 ? 2 : 0) + (x[2] > 0 ? 4 : 0)] = 1;
    return classes;
  });
  const Boosted boosted = boost(BinnedRows(rows, 64, Random(0)), std::array{~1U, ~2U},
                                tree_loss(Objective::cross_entropy), std::vector<double>(8),
                                {.most_trees = 100}, 2, Random(0));
  EXPECT_NEAR(boosted.first_loss, std::log(8), 1e-6);
  EXPECT_LT(boosted.loss, 0.15);
}

TEST(ForwardSelection, PassesOverNearCopiesAndStopsAtNoise) {
  MemoryRows rows(40, 1);
  const MemoryRows drawn = rows_of(500, 40, [](auto x, Random& random) {
    return std::vector{3 * x[4] + 2 * std::abs(x[9]) + 0.3 * random.normal()};
  });
  for (size_t row = 0; row < drawn.rows(); ++row) {
    std::vector<double> inputs(drawn.inputs_of(row).begin(), drawn.inputs_of(row).end());
    inputs[5] = inputs[4] + 0.3 * inputs[5];
    rows.add(inputs, drawn.targets_of(row), 1, row % 5);
  }
  const std::array folds{centred_fold(rows, Task::regress, ~1U), centred_fold(rows, Task::regress)};
  for (const std::vector<ChosenInput>& chosen : select_forward(rows, folds, 10)) {
    // An idle signal may just pass.
    ASSERT_TRUE(chosen.size() == 2 || (chosen.size() == 3 && chosen[2].share < 0.04));
    EXPECT_EQ(std::pair(chosen[0].input, chosen[1].input), std::pair(size_t{4}, size_t{9}));
    // The second leaves the noise's variance of 0.09, out of 4 (1 - 2 / pi) more.
    EXPECT_NEAR(chosen[1].share, 0.942, 0.02);
  }
  EXPECT_GT(lone_criteria(rows, folds)[0][5], 0.7);
}

TEST(LevelEffects, AreShrunkAsBayesWouldShrinkThem) {
  constexpr size_t kLevels = 3000;
  Random random(0);
  std::vector<std::uint32_t> codes;
  std::vector<float> targets;
  for (std::uint32_t level = 0; level < kLevels; ++level) {
    const double effect = random.normal();
    for (size_t row = 0; row < 4; ++row) {
      codes.push_back(level);
      targets.push_back(static_cast<float>(effect + 2 * random.normal()));
    }
  }
  const AdditiveFit fit = fit_level_effects(std::array{LevelTerm{codes, kLevels}}, targets,
                                            std::vector<float>(codes.size(), 1),
                                            std::vector<double>(codes.size()), false);
  // Four rows with four times the effects' variance keep half of their mean.
  double products = 0;
  double squares = 0;
  for (size_t level = 0; level < kLevels; ++level) {
    const double mean = std::reduce(&targets[4 * level], &targets[4 * level] + 4, 0.0) / 4;
    products += mean * fit.terms[0].effects[level];
    squares += mean * mean;
  }
  EXPECT_NEAR(products / squares, 0.5, 0.07);
}

}  // namespace
}  // namespace growmlp
