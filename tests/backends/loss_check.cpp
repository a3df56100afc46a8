// Every regression loss on every back end, with zeros and gaps among the targets.
#include "backends/cross_check.hpp"
#include "engine/losses.hpp"
#include "reference_backend.hpp"
#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

MemoryRows amounts_with_gaps() {
  const MemoryRows plain = random_rows({.rows = 70, .weighted = true});
  MemoryRows rows(plain.inputs(), plain.targets());
  for (size_t row = 0; row < plain.rows(); ++row) {
    std::array<double, 2> targets{};
    for (size_t c = 0; c < 2; ++c) {
      targets.at(c) = row % 4 == c   ? 0
                      : row % 5 == c ? NAN
                                     : std::exp(2 * plain.targets_of(row)[c]);
    }
    rows.add(plain.inputs_of(row), targets, plain.weight_of(row));
  }
  return rows;
}

Network mild_network(size_t units) {
  Network network = random_network({3, {{units}, {2, Activation::linear}}});
  for (double& weight : network.weights) weight /= 3;
  return network;
}

/// By the textbook's formulas, which share no code with the back ends.
double mean_loss(Objective objective, const Network& network, const MemoryRows& rows) {
  std::vector<double> signals(network.shape.signal_count());
  double sum = 0;
  double weights = 0;
  for (size_t row = 0; row < rows.rows(); ++row) {
    std::ranges::copy(rows.inputs_of(row), signals.begin());
    propagate(network.shape, network.weights, signals);
    weights += rows.weight_of(row);
    for (size_t c = 0; c < rows.targets(); ++c) {
      const double y = rows.targets_of(row)[c];
      const double z = signals[network.shape.output().first_signal + c];
      const double mean = std::exp(z);
      const double p = objective.parameter;
      double own = (z - y) * (z - y);
      if (objective.kind == Objective::pinball) own = 2 * std::max(p * (y - z), (p - 1) * (y - z));
      if (objective.kind == Objective::poisson)
        own = 2 * ((y > 0 ? y * std::log(y / mean) : 0) - y + mean);
      if (objective.kind == Objective::tweedie) {
        own = 2 * (std::pow(y, 2 - p) / (1 - p) / (2 - p) - y * std::pow(mean, 1 - p) / (1 - p) +
                   std::pow(mean, 2 - p) / (2 - p));
      }
      if (!std::isnan(y)) sum += rows.weight_of(row) * own;
    }
  }
  return sum / weights;
}

TEST_P(EveryBackend, GivesEveryLossAndASlopeThatMatchesFiniteDifferences) {
  constexpr double kStep = 1e-6;
  const MemoryRows rows = amounts_with_gaps();
  const Fold fold = plain_fold(rows);
  const auto engine = backend().load(rows, nullptr);
  const Network network = mild_network(4);
  for (const Loss loss : every_loss()) {
    SCOPED_TRACE(name_of(loss));
    const Objective objective = entry_of(loss).objective;
    std::vector<double> slopes;
    for (size_t i = 0; i < network.weights.size(); ++i) {
      Network above = network;
      Network below = network;
      above.weights[i] += kStep;
      below.weights[i] -= kStep;
      slopes.push_back((mean_loss(objective, above, rows) - mean_loss(objective, below, rows)) /
                       (2 * kStep));
    }
    for (const auto& [precision, tolerance] :
         {std::pair{Precision::float64, 1e-7}, {Precision::mixed, 1e-4}}) {
      const Evaluation result =
          evaluate(*engine, {{network, &fold}}, {.objective = objective, .precision = precision});
      EXPECT_NEAR(result.learners[0].losses.training / mean_loss(objective, network, rows), 1,
                  tolerance);
      EXPECT_TRUE(close(result.gradients[0], slopes, tolerance));
    }
  }
}

TEST_P(EveryBackend, TrainsByEveryLossAsTheReferenceDoes) {
  const MemoryRows rows = amounts_with_gaps();
  const auto trained = [&](const Backend& on) {
    std::vector<Trainee> members;
    for (const Loss loss : every_loss()) {
      members.push_back({.learned = {mild_network(5)},
                         .schedule = {.steps = 4, .batch_rows = 30, .preconditioned = false},
                         .objective = entry_of(loss).objective});
    }
    on.load(rows, nullptr)->advance(members, SIZE_MAX, Precision::float64);
    std::vector<double> numbers;
    for (const Trainee& member : members) {
      std::ranges::copy(numbers_of(member.learned), std::back_inserter(numbers));
      numbers.push_back(member.loss);
    }
    return numbers;
  };
  EXPECT_TRUE(close(trained(backend()), trained(*make_reference_backend()), 1e-10));
}

}  // namespace
}  // namespace growmlp::test
