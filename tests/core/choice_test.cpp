// The default fit's decisions, one at a time.
#include <gmock/gmock.h>

#include <set>

#include "features/encoding.hpp"
#include "features/outliers.hpp"
#include "methods/auto/race/blend.hpp"
#include "methods/auto/select/select.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

using automatic::Admission;
using automatic::Candidate;
using automatic::Stages;
using automatic::Workload;
using Standing = Candidate::Standing;

Model linear_model(size_t inputs) {
  const Schema schema{Task::regress, std::vector<Variable>(inputs), {{"y"}}, {}};
  return {schema, Network(Architecture(inputs, {{1, Activation::linear}}))};
}

Candidate candidate(size_t inputs, double loss, Standing standing = Standing::eligible) {
  Candidate made = candidate_of(Candidate::Kind::student, linear_model(inputs),
                                {.loss = loss, .error = std::sqrt(loss)});
  made.standing = standing;
  return made;
}

Stages stages_for(const std::function<void(Workload&)>& change) {
  Workload work{.held_out_rows = 200, .growth_rows = 1000, .inputs = 5, .outputs = 1};
  change(work);
  return plan_stages(work, automatic::settings_for(Effort::normal));
}

TEST(Plan, RacesUnlessNothingCanBeHeldOutOrALimitLeavesGrowthAsGood) {
  const auto races = [](const auto& change) { return stages_for(change).races(false); };
  EXPECT_TRUE(races([](Workload&) {}));
  EXPECT_FALSE(races([](Workload& work) { work.held_out_rows = 0; }));
  EXPECT_FALSE(races([](Workload& work) { work.inputs = 2501; }));
  EXPECT_FALSE(races([](Workload& work) { work.max_parameters = 31; }));
  EXPECT_TRUE(races([](Workload& work) { work.max_parameters = 32; }));
  // Two dense units of five inputs take 15 parameters. Below that, only pruning can help.
  EXPECT_TRUE(races([](Workload& work) { work.max_parameters = 14; }));
  EXPECT_FALSE(races([](Workload& work) { work.max_parameters = 4; }));
}

TEST(Plan, UnderFewUnitsRacesOnlyWhereGrowthFindsNothing) {
  const Stages few = stages_for([](Workload& work) { work.max_units = 7; });
  EXPECT_FALSE(few.races(false) || few.hidden_recipes);
  EXPECT_TRUE(few.races(true));
  EXPECT_FALSE(stages_for([](Workload& work) { work.max_units = 0; }).races(true));
}

TEST(Plan, GrowsLayersBesideTheRaceOnlyOnASmallTable) {
  EXPECT_TRUE(stages_for([](Workload&) {}).growth_is_cheap);
  EXPECT_FALSE(stages_for([](Workload& work) { work.inputs = 400; }).growth_is_cheap);
}

TEST(Plan, RunsFewerFoldsOnMoreRowsAndStreamsPastTheSample) {
  const auto plan_for = [](size_t rows) {
    Table table;
    table.add_column("x", random_values(rows, 1));
    table.add_column("y", random_values(rows, 2));
    const Schema schema = infer_schema(table, {});
    const TableRows encoded(schema, table);
    const auto backend = open_backend({});
    const FitOptions options;
    const automatic::Plan plan = automatic::make_plan(
        {}, {table, schema, encoded, *backend, options}, automatic::settings_for(Effort::normal));
    return std::pair(plan.folds, plan.streams);
  };
  EXPECT_EQ(plan_for(500), std::pair(size_t{5}, false));
  EXPECT_EQ(plan_for(8000), std::pair(size_t{2}, false));
  EXPECT_EQ(plan_for(70'000), std::pair(size_t{1}, true));
}

TEST(Limits, NameWhatKeepsAModelOut) {
  const AutomaticMethod method{.max_parameters = 10};
  const automatic::Limits limits(method, 1);
  EXPECT_EQ(limits.admit(linear_model(9)), Admission::admitted);
  EXPECT_EQ(limits.admit(linear_model(10)), Admission::too_large);
  Model model = linear_model(1);
  model.schema.inputs[0].directions = {1};
  model.network.weights[1] = -1;
  EXPECT_EQ(limits.admit(model), Admission::not_monotone);
  model.network = Network(Architecture(1, {{2}, {1, Activation::linear}}));
  EXPECT_EQ(limits.admit(model), Admission::too_many_units);
}

TEST(Choice, ABaselineThatSufficesWinsUnlessAnErrorIsNamed) {
  const std::vector all{candidate(19, 4, Standing::sufficient), candidate(9, 4.1),
                        candidate(99, 1)};
  EXPECT_EQ(choose(all, {0.5}, {}).parameters(), 20);
  EXPECT_EQ(choose(all, {0.5}, 1.5).parameters(), 100);
}

TEST(Choice, TakesTheSmallestWithinTheNegligibleLoss) {
  const std::vector all{candidate(99, 1.00), candidate(49, 1.01), candidate(19, 1.03),
                        candidate(9, 4), candidate(29, 0.5, Standing::reserve)};
  EXPECT_EQ(choose(all, {0}, {}).parameters(), 100);
  EXPECT_EQ(choose(all, {0.02}, {}).parameters(), 50);
  EXPECT_EQ(choose(all, {0.04}, {}).parameters(), 20);
}

TEST(Choice, EachDoublingMustEarnItsPrice) {
  const std::vector all{candidate(799, 1.00), candidate(399, 1.01), candidate(99, 1.05),
                        candidate(9, 1.2)};
  EXPECT_EQ(choose(all, {.per_halving = 0.005}, {}).parameters(), 800);
  EXPECT_EQ(choose(all, {.per_halving = 0.015}, {}).parameters(), 400);
  EXPECT_EQ(choose(all, {.per_halving = 0.06}, {}).parameters(), 10);
  EXPECT_EQ(choose(all, {.per_halving = 0.06, .allowance = 200}, {}).parameters(), 100);
}

TEST(Choice, TakesTheSmallestWithinAnErrorOrElseTheUsualOne) {
  const std::vector all{candidate(99, 1), candidate(29, 2.25, Standing::reserve), candidate(9, 4)};
  EXPECT_EQ(choose(all, {0}, 2.0).parameters(), 10);
  EXPECT_EQ(choose(all, {0}, 1.9).parameters(), 30);
  EXPECT_EQ(choose(all, {0}, 0.9).parameters(), 100);
}

TEST(Choice, TheCurveKeepsTheBestOfEachSizeAndOnlySmallerNetworks) {
  const std::vector all{candidate(9, 4), candidate(9, 2.25), candidate(49, 1), candidate(99, 0.9)};
  const std::vector<CurvePoint> curve = curve_of(all, all[2]);
  ASSERT_EQ(curve.size(), 3);
  EXPECT_EQ(curve[0].error, 1.5);
  EXPECT_EQ(curve[0].kept.value().inputs.size(), 9);
  EXPECT_FALSE(curve[1].kept || curve[2].kept);
}

growmlp::Evaluation with_losses(std::vector<double> losses) {
  return {.row_losses = std::move(losses)};
}

TEST(PairedComparison, SeesASmallSteadyGainUnderLargeSharedLosses) {
  std::vector<double> better = random_values(400, 1);
  for (double& loss : better) loss *= loss;
  std::vector<double> worse = better;
  for (double& loss : worse) loss += 0.01;
  EXPECT_TRUE(PairedComparison(with_losses(worse), with_losses(better)).behind_by(3));
  EXPECT_FALSE(PairedComparison(with_losses(better), with_losses(worse)).behind_by(0));
}

TEST(PairedComparison, AHugeTargetHidesNoGainAndMakesNone) {
  const std::vector<double> good(100, 0.01);
  std::vector<double> bad(100, 1);
  std::vector<double> unlucky = good;
  bad[0] = unlucky[0] = 1e4;
  EXPECT_TRUE(PairedComparison(with_losses(bad), with_losses(good)).behind_by(2.5));
  EXPECT_FALSE(PairedComparison(with_losses(unlucky), with_losses(good)).behind_by(2.5));
}

TEST(Blend, AveragesThoseThatErrApartAndLeavesOutTheUseless) {
  const Schema schema{Task::regress, {{"x"}}, {{"y"}}, {}};
  Table rows;
  rows.add_column("y", std::vector<double>(2000));
  const HeldOutRows held_out(schema, std::vector<Part>{{rows}}, 1);
  std::vector<Candidate> all(3);
  for (size_t k = 0; k < all.size(); ++k) {
    all[k].outputs = random_values(rows.rows(), k);
    for (double& output : all[k].outputs) output += k == 2 ? 5 : 0;
    all[k].held_out = held_out.evaluate(all[k].outputs);
  }
  EXPECT_NEAR(blend(all, held_out, 6).loss, all[0].held_out.loss / 2, 0.05);
  EXPECT_NEAR(all[0].share, 0.5, 1e-12);
  EXPECT_EQ(all[2].share, 0);
}

Table table_of(const std::vector<double>& a, const std::vector<double>& b, size_t copies) {
  Table table;
  for (const auto& [name, values] :
       {std::pair{"a", a}, {"b", b}, {"y", random_values(a.size(), 9)}}) {
    std::vector<double> repeated;
    for (size_t copy = 0; copy < copies; ++copy)
      repeated.insert(repeated.end(), values.begin(), values.end());
    table.add_column(name, repeated);
  }
  return table;
}

/// The most parts that the copies of one row are spread over.
size_t widest_spread(const Table& table) {
  const Split split = cross_validation(infer_schema(table, {}), {table}, {}, Random(0));
  std::map<double, std::set<size_t>> parts;
  for (size_t part = 0; part < split.parts.size(); ++part) {
    const Table& rows = split.parts[part].table;
    for (size_t row = 0; row < rows.rows(); ++row) parts[rows.number(2, row)].insert(part);
  }
  EXPECT_EQ(split.rows(), table.rows());
  size_t widest = 0;
  for (const auto& [target, own] : parts) widest = std::max(widest, own.size());
  return widest;
}

TEST(Folds, KeepCopiesTogetherUnlessTheyAreTheWholeDomain) {
  EXPECT_EQ(widest_spread(table_of(random_values(100, 1), random_values(100, 2), 3)), 1);
  std::vector<double> a;
  std::vector<double> b;
  for (size_t cell = 0; cell < 100; ++cell) {
    a.push_back(static_cast<double>(cell % 10));
    b.push_back(std::floor(static_cast<double>(cell) / 10));
  }
  EXPECT_EQ(widest_spread(table_of(a, b, 3)), 3);
}

TEST(Outliers, AreThoseBeyondAGapAndNotALongTail) {
  std::vector<double> tail = random_values(500, 1);
  for (double& value : tail) value = std::exp(1.5 * value);
  const std::vector<double> clean = random_values(500, 2);
  std::vector<double> spoilt = clean;
  const auto limited = [&] {
    const Table table = table_of(tail, spoilt, 1);
    return with_outliers_limited(infer_schema(table, {}), table, {}, {});
  };
  EXPECT_FALSE(limited());
  spoilt[7] = -60;
  spoilt[300] = 4.2e17;
  std::vector<double> expected = clean;
  expected[7] = std::ranges::min(clean);
  expected[300] = std::ranges::max(clean);
  EXPECT_EQ(numbers_in(limited().value(), "a"), tail);
  EXPECT_EQ(numbers_in(limited().value(), "b"), expected);
}

}  // namespace
}  // namespace growmlp::test
