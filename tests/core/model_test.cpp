#include <gmock/gmock.h>

#include <bit>
#include <filesystem>

#include "growmlp/error.hpp"
#include "growmlp/model.hpp"
#include "support/cases.hpp"
#include "support/files.hpp"

namespace growmlp::test {
namespace {

class ModelFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  static Model model_of(const Architecture& shape) {
    const Schema schema{Task::regress,
                        {{"a", 0.1, 1e-15}, {"b \"é\"\n", -1e9, 3}, {"c", 5, 0}},
                        {{"y", 1.0 / 3, 7}, {"z", 0, 1}},
                        {}};
    return {schema, random_network(shape)};
  }

  std::filesystem::path path_ = testing::TempDir() + "model-" + std::to_string(getpid()) + ".json";
};

TEST_F(ModelFile, KeepsEveryKindOfNetworkExactly) {
  for (const Architecture& shape : every_kind_of_network(2)) {
    const Model model = model_of(shape);
    save_model(model, path_);
    const Model loaded = load_model(path_);
    EXPECT_EQ(loaded.schema, model.schema);
    EXPECT_EQ(loaded.network.shape, shape);
    EXPECT_EQ(loaded.network.weights, model.network.weights);
  }
}

TEST_F(ModelFile, KeepsEveryBitOfAnyNumber) {
  Model model = model_of({3, {{2000}, {2, Activation::linear}}});
  std::vector<double>& weights = model.network.weights;
  Random random(1);
  for (double& weight : weights)
    weight = std::ldexp(random.normal(), static_cast<int>(random.below(2090)) - 1074);
  std::ranges::copy(std::array{-0.0, 5e-324, 1.7976931348623157e308, 1e22}, weights.begin());
  save_model(model, path_);
  const Model loaded = load_model(path_);
  for (size_t i = 0; i < weights.size(); ++i) {
    ASSERT_EQ(std::bit_cast<std::uint64_t>(loaded.network.weights[i]),
              std::bit_cast<std::uint64_t>(weights[i]));
  }
}

TEST_F(ModelFile, AModelThatCannotBeReadBackReplacesNothing) {
  Model model = model_of(every_kind_of_network(2)[0]);
  save_model(model, path_);
  const std::string before = read_file(path_, SIZE_MAX);
  model.network.weights[1] = NAN;
  EXPECT_THROW(save_model(model, path_), InputError);
  EXPECT_EQ(read_file(path_, SIZE_MAX), before);
}

TEST(Network, AddingAUnitAndRemovingItChangesNothing) {
  for (const Architecture& shape : every_kind_of_network(2)) {
    const Network network = random_network(shape);
    const PlacedLayer& layer = shape.hidden().back();
    const Network wider = with_unit(network, random_values(layer.width, 1));
    EXPECT_EQ(without_unit(wider, layer.units).weights, network.weights);
  }
}

TEST(Network, RemovingAUnitThatNothingReadsKeepsTheOutputs) {
  Network network =
      random_network({3, {{4, Activation::tanh, true}, {1, Activation::linear, false, true}}});
  for (const auto& reader : {network.unit(0, 2), network.unit(0, 3), network.unit(1, 0)})
    reader[5] = 0;
  const auto output = [](const Network& n) {
    std::vector<double> signals = random_values(n.shape.signal_count(), 4);
    propagate(n.shape, n.weights, signals);
    return signals.back();
  };
  EXPECT_DOUBLE_EQ(output(without_unit(network, 1)), output(network));
  EXPECT_EQ(network.shape.parameter_count(), 4 + 5 + 6 + 7 + 8);
}

}  // namespace
}  // namespace growmlp::test
