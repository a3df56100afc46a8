#include "backends/cross_check.hpp"

#include <algorithm>

#include "growmlp/fit.hpp"
#include "optim/learners.hpp"
#include "reference_backend.hpp"

namespace growmlp::test {
namespace {

/// Rounding of 1e-16, times a condition number of up to 1e5 that the ridges here allow.
constexpr double kTolerance = 1e-10;
/// Rounding of 1e-7, times a typical condition of 1e4. Where nothing is solved, 100 times less.
constexpr double kMixedTolerance = 2e-3;

void expect_same(const Evaluation& actual, const Evaluation& expected, size_t k,
                 double tolerance = kTolerance) {
  const auto values = [](const Losses& l) {
    return std::vector{l.training, l.held_out, l.criterion};
  };
  const Learner& learner = actual.learners[k];
  EXPECT_TRUE(close(values(learner.losses), values(expected.learners[k].losses), tolerance));
  EXPECT_TRUE(close(learner.network.weights, expected.learners[k].network.weights, tolerance));
  EXPECT_TRUE(close(actual.gradients[k], expected.gradients[k], tolerance));
}

void expect_same_screening(Engine& engine, Engine& reference, std::span<const Learner> learners) {
  constexpr size_t kCount = 29;
  const Architecture& shape = learners[0].network.shape;
  const auto members = members_to_read(learners);
  const auto units = random_values(learners.size() * kCount * shape.hidden().back().width, 5);
  const auto by_index = [&](Engine& screener) {
    const auto ranked = screener.screen(shape, members, units, kCount);
    std::vector<double> gains(ranked.size(), NAN);
    for (size_t i = 0; i < ranked.size(); ++i) {
      gains.at(i - i % kCount + ranked[i].index) = ranked[i].gain;
      EXPECT_TRUE(i % kCount == 0 || ranked[i].gain <= ranked[i - 1].gain);
    }
    const auto best = screener.screen(shape, members, units, 2);
    for (size_t i = 0; i < best.size(); ++i) {
      EXPECT_EQ(best[i].index, ranked[i / 2 * kCount + i % 2].index);
    }
    return gains;
  };
  EXPECT_TRUE(close(by_index(engine), by_index(reference), kTolerance));
  EXPECT_TRUE(
      close(engine.drop_costs(shape, members), reference.drop_costs(shape, members), kTolerance));
  const PlacedLayer& layer = shape.hidden()[0];
  if (shape.hidden().size() > 1 || layer.cascade || layer.activation == Activation::radial) return;
  EXPECT_TRUE(close(engine.derivative_moments(shape, members),
                    reference.derivative_moments(shape, members), 1e-12));
}

/// Stands for a second process that holds the same rows.
class Twin final : public Reduction {
 public:
  void sum(std::span<double> values) override {
    for (double& value : values) value *= 2;
  }
};

Architecture one_layer(size_t inputs, size_t units, size_t outputs) {
  return {inputs, {{units}, {outputs, Activation::linear}}};
}

}  // namespace

void EveryBackend::SetUp() {
  try {
    backend_ = GetParam().open();
  } catch (const InputError& absence) {
    if (std::getenv("GROWMLP_REQUIRE_GPU") != nullptr) FAIL() << absence.what();
    GTEST_SKIP() << absence.what();
  }
}

Trio::Trio(const RowSource& rows, Task task, const Architecture& shape, Objective objective) {
  for (const std::uint32_t parts : {kAllParts, 0b1101U, 0b0011U}) {
    folds.push_back(objective == Objective::cross_entropy ? plain_fold(rows, parts)
                                                          : centred_fold(rows, task, parts));
  }
  for (size_t k = 0; k < folds.size(); ++k) {
    const auto step = static_cast<double>(k);
    learners.push_back(
        {random_network(shape, 10 + k), &folds[k], {1e-3 * (1 + step), 1e-4 * step}});
  }
}

void expect_agreement(const Backend& backend, const RowsSpec& spec, const Architecture& shape) {
  const MemoryRows rows = random_rows(spec);
  const auto reference = make_reference_backend()->load(rows, nullptr);
  const auto engine = backend.load(rows, nullptr);
  const Objective whole =
      spec.task == Task::classify ? Objective::cross_entropy : Objective::squared_error;
  const size_t frozen = std::min<size_t>(shape.hidden().size(), 1);
  for (const Request& request : {Request{.held_out = true}, Request{.gradient = false},
                                 Request{.objective = whole, .held_out = true},
                                 Request{.objective = whole, .frozen_layers = frozen}}) {
    const Trio trio(rows, spec.task, shape, request.objective);
    const Evaluation expected = evaluate(*reference, trio.learners, request);
    const Evaluation actual = evaluate(*engine, trio.learners, request);
    for (size_t k = 0; k < trio.learners.size(); ++k) expect_same(actual, expected, k);
  }
  for (const Objective objective : {Objective(Objective::criterion), whole}) {
    const Request request{.objective = objective, .held_out = true, .precision = Precision::mixed};
    const Trio trio(rows, spec.task, shape, objective);
    const Evaluation expected = evaluate(*reference, trio.learners, request);
    const Evaluation actual = evaluate(*engine, trio.learners, request);
    for (size_t k = 0; k < trio.learners.size(); ++k) {
      expect_same(actual, expected, k,
                  objective == whole ? kMixedTolerance / 100 : kMixedTolerance);
    }
  }
  const Trio trio(rows, spec.task, shape, Objective::criterion);
  if (!shape.hidden().empty()) expect_same_screening(*engine, *reference, trio.learners);
  for (size_t layer = 0; layer < shape.layers().size(); ++layer) {
    const Network& network = trio.learners[0].network;
    EXPECT_TRUE(close(engine->forward(network, layer), reference->forward(network, layer), 1e-13));
  }
}

TEST_P(EveryBackend, AgreesOnAwkwardShapes) {
  struct Size {
    size_t rows, inputs, units, targets;
  };
  for (const auto& [rows, inputs, units, targets] :
       {Size{5, 1, 1, 1}, Size{7, 9, 13, 2}, Size{31, 2, 0, 3}, Size{33, 3, 7, 1},
        Size{192, 2, 8, 1}, Size{193, 5, 17, 9}, Size{385, 11, 33, 3}, Size{150, 4, 53, 2}}) {
    SCOPED_TRACE(testing::Message() << rows << " rows, " << units << " units");
    expect_agreement(backend(), {rows, inputs, targets}, one_layer(inputs, units, targets));
  }
}

TEST_P(EveryBackend, AgreesOnManyRowsInAnyOrderOfParts) {
  for (const bool sorted : {false, true}) {
    expect_agreement(backend(), {3301, 3, 3, Task::classify, !sorted, sorted}, one_layer(3, 5, 3));
  }
}

TEST_P(EveryBackend, AgreesOnEveryKindOfNetwork) {
  size_t kind = 0;
  for (const Architecture& shape : every_kind_of_network(2)) {
    SCOPED_TRACE(testing::Message() << "kind " << kind++);
    expect_agreement(backend(), {201, 3, 2, Task::regress, kind % 2 == 0}, shape);
  }
  expect_agreement(backend(), {70, 3, 2}, {3, {{2, Activation::linear}}});
}

TEST_P(EveryBackend, GivesTheBuiltInCriterionAndOthersThroughAFunction) {
  std::vector<Architecture> shapes = every_kind_of_network(3);
  shapes.push_back(one_layer(3, 1, 3));
  shapes.push_back({3, {{3, Activation::linear}}});
  const MemoryRows rows = random_rows({333, 3, 3, Task::classify, true});
  const auto reference = make_reference_backend()->load(rows, nullptr);
  const auto engine = backend().load(rows, nullptr);
  for (const Architecture& shape : shapes) {
    const Trio trio(rows, Task::classify, shape, Objective::criterion);
    const auto expect_like = [&](const Evaluation& expected, const LayerCriterion& criterion,
                                 const Request& request, double tolerance) {
      const Evaluation actual = evaluate(*engine, trio.learners, request, criterion);
      for (size_t k = 0; k < trio.learners.size(); ++k) {
        const double value = expected.learners[k].losses.criterion;
        EXPECT_NEAR(actual.learners[k].losses.criterion, value, tolerance * std::abs(value));
        EXPECT_TRUE(!request.gradient ||
                    close(actual.gradients[k], expected.gradients[k], tolerance));
      }
    };
    const Evaluation built_in = evaluate(*reference, trio.learners, {});
    expect_like(built_in, j1_criterion, {}, kTolerance);
    expect_like(built_in, j1_criterion, {.gradient = false}, kTolerance);
    expect_like(built_in, j1_criterion, {.precision = Precision::mixed}, kMixedTolerance);
    for (const auto criterion : {j3_criterion, wilks_criterion})
      expect_like(evaluate(*reference, trio.learners, {}, criterion), criterion, {}, kTolerance);
  }
}

TEST_P(EveryBackend, AgreesOnTwoClasses) {
  expect_agreement(backend(), {101, 2, 1, Task::classify, true}, one_layer(2, 6, 1));
}

TEST_P(EveryBackend, AgreesThroughAnOutputActivation) {
  const MemoryRows rows = random_rows({});
  const Trio trio(rows, Task::regress, {3, {{4}, {2}}}, Objective::squared_error);
  const Request request{.objective = Objective::squared_error};
  expect_same(evaluate(*backend().load(rows, nullptr), trio.learners, request),
              evaluate(*make_reference_backend()->load(rows, nullptr), trio.learners, request), 1);
}

TEST_P(EveryBackend, AgreesOnOneRow) {
  const MemoryRows rows = random_rows({.rows = 1});
  const Fold fold = plain_fold(rows);
  const std::vector<Learner> one{{random_network(one_layer(3, 4, 2)), &fold}};
  const Request request{.objective = Objective::squared_error};
  expect_same(evaluate(*backend().load(rows, nullptr), one, request),
              evaluate(*make_reference_backend()->load(rows, nullptr), one, request), 0);
}

TEST_P(EveryBackend, ActivationsAreAccurateFromTinyToHuge) {
  MemoryRows rows(1, 1);
  std::vector<double> xs;
  for (int step = -4000; step <= 1200; ++step) {
    xs.push_back((step % 2 == 0 ? 1 : -1) * std::pow(1.01, step));
    rows.add({&xs.back(), 1}, {&xs.back(), 1});
  }
  const auto engine = backend().load(rows, nullptr);
  Network network(Architecture(1, {{1}, {1, Activation::linear}}));
  network.unit(0, 0)[1] = 1;
  const std::vector<double> tanhs = engine->forward(network, 0);
  const std::vector<double> bells =
      engine->forward(Network({1, {{1, Activation::radial}, {1, Activation::linear}}}), 0);
  for (size_t i = 0; i < xs.size(); ++i) {
    ASSERT_NEAR(tanhs[i] / std::tanh(xs[i]), 1, 2e-15) << xs[i];
    ASSERT_NEAR(bells[i], std::exp(-xs[i] * xs[i]), 1e-15) << xs[i];
  }
}

TEST_P(EveryBackend, RepeatedAndSaturatedUnitsAddNothing) {
  const MemoryRows rows = random_rows({.rows = 131, .targets = 3, .task = Task::classify});
  const Fold fold = centred_fold(rows, Task::classify);
  const auto engine = backend().load(rows, nullptr);
  const Network network = random_network(one_layer(3, 5, 3));
  const std::vector<double> saturated{500, 1, -2, 3};
  const Network padded = with_unit(with_unit(network, network.unit(0, 2)), saturated);
  const Losses before = evaluate(*engine, {{network, &fold}}, {}).learners[0].losses;
  const Losses after = evaluate(*engine, {{padded, &fold}}, {}).learners[0].losses;
  EXPECT_NEAR(after.criterion, before.criterion, 1e-9);
  EXPECT_NEAR(after.training, before.training, 1e-9);

  const std::vector<Learner> ridged{{padded, &fold, {1e-4, 0}}};
  expect_same(evaluate(*engine, ridged, {}),
              evaluate(*make_reference_backend()->load(rows, nullptr), ridged, {}), 0);

  std::vector<double> units = saturated;
  units.insert(units.end(), network.unit(0, 2).begin(), network.unit(0, 2).end());
  const std::vector<Learner> parent{{network, &fold}};
  const auto ranked = engine->screen(network.shape, members_to_read(parent), units, 2);
  for (size_t rank = 0; rank < 2; ++rank) {
    EXPECT_EQ(ranked[rank].gain, 0);
    EXPECT_EQ(ranked[rank].index, rank) << "ties go by index";
  }
}

TEST_P(EveryBackend, AFailedMemberLeavesTheOthersAlone) {
  const MemoryRows rows = random_rows({.rows = 90});
  const auto engine = backend().load(rows, nullptr);
  const Architecture shape = one_layer(3, 6, 2);
  const Trio trio(rows, Task::regress, shape, Objective::criterion);
  const Evaluation expected = evaluate(*engine, trio.learners, {});
  const auto units = random_values(size_t{3} * 4 * 4, 3);
  for (const bool by_nan : {true, false}) {
    std::vector<Learner> learners = trio.learners;
    // A negative ridge makes the factorisation itself fail.
    (by_nan ? learners[1].network.weights[4] : learners[1].penalties.ridge) = by_nan ? NAN : -5;
    const Evaluation actual = evaluate(*engine, learners, {});
    EXPECT_TRUE(actual.learners[1].losses.failed());
    for (const size_t k : {0, 2}) expect_same(actual, expected, k, 0);

    const auto best = engine->screen(shape, members_to_read(learners), units, 1);
    const auto costs = engine->drop_costs(shape, members_to_read(learners));
    for (size_t k = 0; k < 3; ++k) {
      EXPECT_EQ(std::isfinite(best[k].gain), k != 1);
      EXPECT_EQ(std::isfinite(costs[6 * k + 5]), k != 1);
    }
  }
}

TEST_P(EveryBackend, AgreesOnBlocksOfEveryRank) {
  struct Size {
    size_t rows, inputs, equations, blocks;
  };
  for (const auto& [count, inputs, size, blocks] :
       {Size{70, 1, 2, 9}, Size{1300, 4, 5, 7}, Size{200, 6, 1, 3}, Size{90, 9, 4, 4},
        Size{50, 40, 41, 3}}) {
    SCOPED_TRACE(testing::Message() << inputs << " inputs");
    const MemoryRows rows = random_rows({count, inputs, 2});
    std::vector<double> equations;
    for (size_t i = 0; i < blocks * size; ++i) {
      // The second block repeats an input under other targets, and the third is one row throughout.
      const size_t block = i / size;
      const size_t row = (block == 2 || (block == 1 && i % size == 1) ? block * size : i) % count;
      equations.push_back(1);
      for (const auto part : {rows.inputs_of(row), rows.targets_of(block == 2 ? row : i % count)}) {
        equations.insert(equations.end(), part.begin(), part.end());
      }
    }
    std::vector<std::uint8_t> unmarked(count, 1);
    for (size_t row = 2; row < count; row += 3) unmarked[row] = 0;
    const auto engine = backend().load(rows, nullptr);
    const auto reference = make_reference_backend()->load(rows, nullptr);
    const size_t length = equations.size() / blocks;
    for (const Activation activation : {Activation::linear, Activation::tanh}) {
      for (size_t first = 0; first < 3; ++first) {
        const size_t taken = first == 0 ? blocks : 1;
        const CoverRequest request{std::span(equations).subspan(first * length, taken * length),
                                   taken, unmarked, 0.8, activation};
        const Cover actual = engine->cover(request);
        const Cover expected = reference->cover(request);
        EXPECT_EQ(actual.counts, expected.counts);
        EXPECT_EQ(actual.best, expected.best);
        EXPECT_EQ(actual.matched, expected.matched);
        EXPECT_TRUE(close(actual.units, expected.units, kTolerance));
        EXPECT_EQ(std::ranges::count(actual.matched, 1), std::ranges::max(actual.counts));
      }
    }
  }
}

TEST_P(EveryBackend, RunsEveryMethod) {
  const Table table = curved_table(60, Task::classify, 1);
  const auto error = [&](const Backend& on, const Method& method, std::optional<size_t> units) {
    return fit(table, {.method = method, .max_units = units, .backend = &on}).report.train_error;
  };
  using Iro = IroMethod;
  const std::vector<std::pair<Method, std::optional<size_t>>> methods{
      {Iro{.cascade = true,
           .start = Iro::Start::discriminant,
           .evaluations = 40,
           .decay = 1e-4,
           .prune = true},
       4},
      {Iro{.activation = Activation::radial, .shortcuts = true, .evaluations = 20, .decay = 1e-4},
       4},
      {Iro{.max_layers = 2,
           .layer_units = 3,
           .optimiser = Optimiser::batched_evolution,
           .evaluations = 150,
           .decay = 1e-4},
       5},
      {DiMethod{.recompute = true, .candidates = 4}, {}},
      {BackpropMethod{.descent = {.epochs = 300}}, {}}};
  for (const auto& [method, units] : methods) {
    const double expected = error(*make_reference_backend(), method, units);
    EXPECT_NEAR(error(backend(), method, units), expected, 0.05) << "method " << method.index();
    EXPECT_LT(expected, 0.15);
  }
}

TEST_P(EveryBackend, HandsEverySumToTheReduction) {
  const MemoryRows rows = random_rows({.rows = 210, .weighted = true});
  const Architecture shape = one_layer(3, 4, 2);
  const Trio alone(rows, Task::regress, shape, Objective::criterion);
  Trio shared(rows, Task::regress, shape, Objective::criterion);
  for (Fold& fold : shared.folds) {
    fold.training_weight *= 2;
    fold.held_out_weight *= 2;
  }
  Twin twin;
  const auto engine = backend().load(rows, &twin);
  const auto reference = make_reference_backend()->load(rows, nullptr);
  const Evaluation actual = evaluate(*engine, shared.learners, {.held_out = true});
  const Evaluation expected = evaluate(*reference, alone.learners, {.held_out = true});
  for (size_t k = 0; k < 3; ++k) expect_same(actual, expected, k);
  const Evaluation own = evaluate(*engine, shared.learners, {}, j1_criterion);
  for (size_t k = 0; k < 3; ++k)
    EXPECT_TRUE(close(own.gradients[k], expected.gradients[k], kTolerance));
  expect_same_screening(*engine, *make_reference_backend()->load(rows, &twin), shared.learners);
}

TEST_P(EveryBackend, RefusesWeightsOfAnotherShape) {
  const MemoryRows rows = random_rows({});
  const Fold fold = plain_fold(rows);
  const auto engine = backend().load(rows, nullptr);
  EXPECT_THROW(evaluate(*engine, {{random_network(one_layer(4, 2, 2)), &fold}}, {}),
               std::invalid_argument);
}

TEST_P(EveryBackend, PassesTheSelfCheck) {
  EXPECT_LE(difference_from_reference(backend()), kAgreement);
}

// Rounding sends searches down different paths, so whole fits are compared by their quality.
TEST_P(EveryBackend, FitsAsWellAsTheReference) {
  for (const Task task : {Task::regress, Task::classify}) {
    const Table table = curved_table(120, task, 1);
    const Table unseen = curved_table(1000, task, 2);
    const Fitted fitted = fit(table, {.max_units = 4, .backend = &backend()});
    const double error = score(fitted.model, unseen).error;
    const double expected =
        score(fit(table, {.hardware = {Device::reference}, .max_units = 4}).model, unseen).error;
    EXPECT_EQ(fitted.report.device, backend().name());
    EXPECT_NEAR(error, expected, 0.03);
    EXPECT_LT(error, 0.2) << "a linear model is wrong by 0.4 or more";
  }
}

}  // namespace growmlp::test
