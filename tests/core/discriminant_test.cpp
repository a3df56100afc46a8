#include "growth/discriminant.hpp"

#include <numeric>

#include "engine/network.hpp"
#include "features/encoding.hpp"
#include "reference_backend.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

TEST(Discriminant, AxesAreWhiteOrderedAndShareOutTheCriterion) {
  for (const size_t columns : {1, 3}) {
    const MemoryRows rows = random_rows({.rows = 120, .targets = columns, .task = Task::classify});
    const size_t classes = std::max<size_t>(columns, 2);
    const auto engine = make_reference_backend()->load(rows, nullptr);
    const Workbench bench{rows, *engine};
    const Fold fold = centred_fold(rows, Task::classify);
    Learner learner{random_network(every_kind_of_network(columns)[0]), &fold};
    measure(bench, {&learner, 1});
    const Discriminant found = find_discriminant(bench, learner.network, fold);
    ASSERT_EQ(found.axes.size(), classes - 1);

    const std::vector<double> states = engine->forward(learner.network, 0);
    const auto on = [&](size_t axis, size_t row) {
      return unit_state(Activation::linear, found.axes[axis], &states[5 * row]);
    };
    std::vector<double> separations(classes - 1);
    for (size_t axis = 0; axis + 1 < classes; ++axis) {
      std::vector<double> residues(classes);
      double with_first = 0;
      for (size_t row = 0; row < 120; ++row) {
        const double mean = found.class_means[axis][class_of(rows.targets_of(row))];
        residues[class_of(rows.targets_of(row))] += on(axis, row) - mean;
        separations[axis] += mean * mean / 120;
        with_first += on(axis, row) * on(0, row) / 120;
      }
      for (const double residue : residues) EXPECT_NEAR(residue, 0, 1e-7);
      EXPECT_NEAR(with_first, axis == 0 ? 1 : 0, 1e-8);
    }
    EXPECT_TRUE(std::ranges::is_sorted(separations, std::greater{}));
    EXPECT_NEAR(std::reduce(separations.begin(), separations.end()), learner.losses.criterion,
                1e-8);

    const auto outputs = engine->forward(with_nearest_mean_outputs(learner.network, found), 1);
    for (size_t row = 0; row < 120; ++row) {
      std::vector<double> closeness(classes);
      for (size_t c = 0; c < classes; ++c) {
        for (size_t axis = 0; axis + 1 < classes; ++axis) {
          closeness[c] -= std::pow(on(axis, row) - found.class_means[axis][c], 2);
        }
      }
      EXPECT_EQ(class_of(std::span(outputs).subspan(row * columns, columns), 0),
                class_of(closeness));
    }
  }
}

}  // namespace
}  // namespace growmlp::test
