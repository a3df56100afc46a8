#include "growmlp/fit.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

TEST(Checkpoint, IsNotTakenForAFitWithTheClassesInAnotherOrder) {
  const std::vector<double> x = random_values(40, 1);
  std::vector<std::string> labels(x.size());
  std::ranges::transform(x, labels.begin(), [](double value) { return value > 0 ? "up" : "down"; });
  Table table;
  table.add_column("x", x);
  table.add_text_column("y", labels);
  const std::filesystem::path path = testing::TempDir() + "growmlp-class-order.json";
  std::filesystem::remove(path);
  for (const auto& order : {std::vector<std::string>{"down", "up"}, {"up", "down"}}) {
    const auto weights = [&](std::optional<std::filesystem::path> checkpoint) {
      return fit(table, {.roles = {.class_order = order},
                         .method = AutomaticMethod{.checkpoint = std::move(checkpoint)},
                         .max_units = 0})
          .model.network.weights;
    };
    EXPECT_EQ(weights(path), weights({}));
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace growmlp::test
