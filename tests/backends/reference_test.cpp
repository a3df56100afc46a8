// Pins the reference back end to the paper, to finite differences and to refitting.
#include <Eigen/LU>

#include "features/encoding.hpp"
#include "optim/learners.hpp"
#include "reference_backend.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

class Reference : public testing::Test {
 protected:
  void load(const RowsSpec& spec) {
    rows_ = random_rows(spec);
    engine_ = make_reference_backend()->load(rows_, nullptr);
  }

  Losses losses(const Learner& learner, Objective objective = Objective::criterion) {
    return evaluate(*engine_, {learner}, {objective, false, true}).learners[0].losses;
  }

  /// One column for each row.
  MatrixXd states(const Network& network) const {
    MatrixXd h(network.shape.hidden()[0].units, rows_.rows());
    for (Index n = 0; n < h.cols(); ++n) {
      for (Index j = 0; j < h.rows(); ++j) {
        const auto w = network.unit(0, j);
        const auto x = rows_.inputs_of(n);
        h(j, n) = std::tanh(w[0] + w[1] * x[0] + w[2] * x[1] + w[3] * x[2]);
      }
    }
    return h;
  }

  std::vector<double> finite_differences(Learner learner, Objective objective) {
    constexpr double kStep = 1e-6;
    std::vector<double> slopes(learner.network.weights.size());
    for (const size_t i : free_weights(learner.network.shape, {.objective = objective})) {
      const double centre = learner.network.weights[i];
      for (const double side : {1, -1}) {
        learner.network.weights[i] = centre + side * kStep;
        slopes[i] += side * losses(learner, objective).training / (2 * kStep);
      }
      learner.network.weights[i] = centre;
    }
    return slopes;
  }

  MemoryRows rows_{0, 0};
  std::unique_ptr<Engine> engine_;
};

MatrixXd scatter_about_mean(const MatrixXd& h) {
  const MatrixXd centred = h.colwise() - h.rowwise().mean();
  return centred * centred.transpose() / static_cast<double>(h.cols());
}

TEST_F(Reference, CriterionIsThePapersSeparability) {
  for (const size_t columns : {1, 4}) {
    load({.rows = 90, .targets = columns, .task = Task::classify});
    const Network network = random_network({3, {{5}, {columns, Activation::linear}}});
    const MatrixXd h = states(network);
    const MatrixXd T = scatter_about_mean(h);
    MatrixXd B = MatrixXd::Zero(5, 5);
    MatrixXd U = MatrixXd::Zero(5, 5);
    for (size_t c = 0; c < std::max<size_t>(columns, 2); ++c) {
      std::vector<Index> members;
      for (Index n = 0; n < h.cols(); ++n) {
        if (class_of(rows_.targets_of(n)) == c) members.push_back(n);
      }
      const MatrixXd own = h(Eigen::all, members);
      const double prior = static_cast<double>(own.cols()) / static_cast<double>(h.cols());
      const VectorXd offset = own.rowwise().mean() - h.rowwise().mean();
      B += prior * offset * offset.transpose();
      U += prior * scatter_about_mean(own);
    }
    ASSERT_TRUE(T.isApprox(U + B));
    const Fold fold = centred_fold(rows_, Task::classify);
    EXPECT_NEAR(losses({network, &fold, {0, 0}}).criterion, (T.inverse() * B).trace(), 1e-12);
  }
}

TEST_F(Reference, CriterionIsThePapersSquaredCorrelation) {
  load({.rows = 70, .targets = 1});
  const Network network = random_network({3, {{4}, {1, Activation::linear}}});
  MatrixXd joint(5, 70);
  joint.topRows(4) = states(network);
  for (Index n = 0; n < 70; ++n) joint(4, n) = rows_.targets_of(n)[0];
  const MatrixXd scatter = scatter_about_mean(joint);
  const VectorXd deviations = scatter.diagonal().cwiseSqrt();
  const MatrixXd correlations = scatter.cwiseQuotient(deviations * deviations.transpose());
  const MatrixXd R = correlations.topLeftCorner(4, 4);
  const VectorXd r = correlations.col(4).head(4);
  const double rho_squared = r.dot(R.inverse() * r);

  const Fold fold = centred_fold(rows_, Task::regress);
  const Learner solved = evaluate(*engine_, {{network, &fold, {0, 0}}}, {}).learners[0];
  EXPECT_NEAR(solved.losses.criterion, rho_squared, 1e-12);

  const std::vector<double> estimates = engine_->forward(decoded(solved), 1);
  double errors = 0;
  for (Index n = 0; n < 70; ++n) errors += std::pow(estimates[n] - joint(4, n), 2);
  const double arv = errors / (70 * scatter(4, 4));
  EXPECT_NEAR(1 - arv, rho_squared, 1e-12);
  EXPECT_NEAR(solved.losses.training, arv, 1e-12);
}

TEST_F(Reference, GradientsMatchFiniteDifferences) {
  load({.rows = 40, .targets = 3, .task = Task::classify, .weighted = true});
  for (const Objective objective :
       {Objective::criterion, Objective::squared_error, Objective::cross_entropy}) {
    const Fold fold = objective == Objective::cross_entropy
                          ? plain_fold(rows_, 0b1011)
                          : centred_fold(rows_, Task::classify, 0b1011);
    for (const Architecture& shape : every_kind_of_network(3)) {
      const Learner learner{random_network(shape), &fold, {1e-3, 2e-3}};
      std::vector<double> gradient = evaluate(*engine_, {learner}, {objective}).gradients[0];
      const std::vector<double> expected = finite_differences(learner, objective);
      EXPECT_TRUE(close(gradient, expected, 1e-6));
      for (double& value : gradient) value *= 1.0001;
      EXPECT_FALSE(close(gradient, expected, 1e-6)) << "the check must reject a wrong gradient";
    }
  }
}

TEST_F(Reference, GainsAndDropCostsMatchRefitting) {
  load({.rows = 60, .weighted = true});
  const Fold fold = centred_fold(rows_, Task::regress, 0b1110);
  const Penalties penalties{1e-3, 1e-4};
  for (const Architecture& shape : every_kind_of_network(2)) {
    const std::vector<Learner> parent{{random_network(shape), &fold, penalties}};
    const Network& network = parent[0].network;
    const auto loss = [&](const Network& n) { return losses({n, &fold, penalties}).training; };
    const size_t width = shape.hidden().back().width;
    const std::vector<double> units = random_values(3 * width, 7);
    for (const auto [index, gain] : engine_->screen(shape, members_to_read(parent), units, 3)) {
      const Network wider = with_unit(network, std::span(units).subspan(index * width, width));
      EXPECT_NEAR(gain, loss(network) - loss(wider), 1e-11);
    }
    if (shape.hidden().back().cascade) continue;
    const std::vector<double> costs = engine_->drop_costs(shape, members_to_read(parent));
    for (size_t unit = 0; unit < costs.size(); ++unit) {
      EXPECT_NEAR(costs[unit], loss(without_unit(network, unit)) - loss(network), 1e-11);
    }
  }
}

TEST_F(Reference, WeightsAndFoldsActLikeRepeatedAndRemovedRows) {
  load({.rows = 48, .targets = 3, .task = Task::classify});
  MemoryRows weighted(3, 3);
  MemoryRows repeated(3, 3);
  for (size_t n = 0; n < rows_.rows(); ++n) {
    const size_t copies = 1 + n % 3;
    const auto x = rows_.inputs_of(n);
    weighted.add(x, rows_.targets_of(n), static_cast<double>(copies), n % 4);
    for (size_t i = 0; i < copies && n % 4 != 1; ++i) repeated.add(x, rows_.targets_of(n));
  }
  const Network network = random_network(every_kind_of_network(3)[0]);
  const auto run = [&](const MemoryRows& rows, std::uint32_t parts) {
    const Fold fold = centred_fold(rows, Task::classify, parts);
    return evaluate(*make_reference_backend()->load(rows, nullptr), {{network, &fold}}, {});
  };
  EXPECT_TRUE(
      close(run(weighted, 0b1101).gradients[0], run(repeated, kAllParts).gradients[0], 1e-11));
}

TEST_F(Reference, HeldOutLossUsesTheTrainingReadOut) {
  load({.rows = 80, .targets = 1});
  const Fold fold = centred_fold(rows_, Task::regress, 0b0111);
  const Learner learner{random_network(every_kind_of_network(1)[0]), &fold};
  const Learner solved = evaluate(*engine_, {learner}, {.held_out = true}).learners[0];
  const std::vector<double> estimates = engine_->forward(decoded(solved), 1);
  double sum = 0;
  for (size_t n = 3; n < 80; n += 4) {
    sum += std::pow((estimates[n] - rows_.targets_of(n)[0]) * fold.scales[0], 2);
  }
  EXPECT_NEAR(solved.losses.held_out, sum / 20, 1e-12);
}

}  // namespace
}  // namespace growmlp::test
