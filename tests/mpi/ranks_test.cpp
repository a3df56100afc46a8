// Run under mpirun. Each rank compares the cluster's answer with its own on all the rows.
#include "devices/cluster.hpp"
#include "mpi_cluster.hpp"
#include "optim/learners.hpp"
#include "support/trainees.hpp"

namespace growmlp::test {
namespace {

cli::MpiCluster& cluster() {
  static cli::MpiCluster world;
  return world;
}

class Ranks : public testing::TestWithParam<Device> {
 protected:
  void expect_agreement(Engine& shared) {
    const auto alone = open_backend({Device::reference})->load(rows_, nullptr);
    for (const Objective objective : {Objective::criterion, Objective::cross_entropy}) {
      const Fold fold = objective == Objective::criterion
                            ? centred_fold(rows_, Task::classify, 0b0111)
                            : plain_fold(rows_, 0b0111);
      for (const Architecture& shape : every_kind_of_network(3)) {
        const std::vector<Learner> learners(2, {random_network(shape), &fold, {1e-3, 1e-4}});
        const Evaluation expected =
            evaluate(*alone, learners, {.objective = objective, .held_out = true});
        const Evaluation actual =
            evaluate(shared, learners, {.objective = objective, .held_out = true});
        EXPECT_NEAR(actual.learners[1].losses.criterion, expected.learners[1].losses.criterion,
                    1e-10);
        EXPECT_NEAR(actual.learners[1].losses.held_out, expected.learners[1].losses.held_out,
                    1e-10);
        EXPECT_TRUE(close(actual.gradients[1], expected.gradients[1], 1e-10));
      }
    }
  }

  std::unique_ptr<Backend> backend_ = open_backend({GetParam(), 1});
  MemoryRows rows_ =
      random_rows({.rows = 1003, .targets = 3, .task = Task::classify, .weighted = true});
};

TEST_P(Ranks, AgreeWithUnevenSharesAndAClassThatOnlyOneHas) {
  MemoryRows share(rows_.inputs(), rows_.targets());
  for (size_t row = 0; row < rows_.rows(); ++row) {
    const size_t owner =
        rows_.targets_of(row)[0] == 1 ? 0 : std::min(row % 7, cluster().size() - 1);
    if (owner == cluster().rank()) {
      share.add(rows_.inputs_of(row), rows_.targets_of(row), rows_.weight_of(row),
                rows_.part_of(row));
    }
  }
  expect_agreement(*backend_->load(share, &cluster()));
}

TEST_P(Ranks, AgreeWithTheSharesThatAFitDeals) {
  const auto shared = share_rows(*backend_, cluster());
  const auto engine = shared->load(rows_, nullptr);
  expect_agreement(*engine);
  const Network network = random_network(every_kind_of_network(3)[0]);
  EXPECT_TRUE(close(engine->forward(network, 0),
                    backend_->load(rows_, nullptr)->forward(network, 0), 1e-14));
}

// There are fewer rows than one batch, and with five ranks fewer members than ranks.
TEST_P(Ranks, TrainAPopulationToTheBitsOfOneProcess) {
  const MemoryRows rows = random_rows({.rows = 50, .inputs = 5});
  const auto shared = share_rows(*backend_, cluster());
  std::array<std::vector<Trainee>, 2> populations;
  std::array<std::vector<double>, 2> outputs;
  for (size_t side = 0; side < 2; ++side) {
    const auto engine = (side == 0 ? *backend_ : *shared).load(rows, nullptr);
    std::vector<Trainee>& members = populations[side] = varied_trainees(rows, Task::regress, {});
    for (const size_t steps : {7, 100}) engine->advance(members, steps, Precision::mixed);
    outputs[side] = engine->outputs(members[0].learned, Precision::mixed);
  }
  EXPECT_EQ(outputs[0], outputs[1]);
  for (size_t k = 0; k < populations[0].size(); ++k) {
    EXPECT_EQ(numbers_of(populations[1][k].learned), numbers_of(populations[0][k].learned));
    EXPECT_EQ(populations[1][k].loss, populations[0][k].loss);
  }
}

INSTANTIATE_TEST_SUITE_P(Mpi, Ranks, testing::Values(Device::cpu, Device::reference));

}  // namespace
}  // namespace growmlp::test
