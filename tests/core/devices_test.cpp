#include <gmock/gmock.h>

#include "devices/choice.hpp"
#include "support/cases.hpp"

namespace growmlp::test {
namespace {

enum class Health { sound, wrong, crashing };

/// Passes for a GPU. A wrong one sees rows of its own.
class FakeGpu final : public Backend {
 public:
  explicit FakeGpu(Health health) : health_(health) {}
  std::string name() const override { return "cuda"; }
  std::string description() const override { return "fake"; }

  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    if (health_ == Health::crashing) throw std::runtime_error("The device is lost.");
    other_rows_ = random_rows({rows.rows(), rows.inputs(), rows.targets()});
    return cpu_->load(health_ == Health::sound ? rows : other_rows_, reduction);
  }

 private:
  Health health_;
  std::unique_ptr<Backend> cpu_ = open_backend({Device::cpu});
  mutable MemoryRows other_rows_{0, 0};
};

class AutomaticDevice : public testing::Test {
 protected:
  std::string choose(size_t rows, std::optional<Health> gpu) {
    const auto load = [&](const Hardware& /*hardware*/) {
      ++loads_;
      return gpu ? PluginResult{std::make_unique<FakeGpu>(*gpu), ""}
                 : PluginResult{nullptr, kNoDriver};
    };
    const auto warn = [&](const std::string& message) { warnings_.push_back(message); };
    return choose_backend({Device::automatic, 2}, random_rows({rows, 10}), warn, load)->name();
  }

  static constexpr size_t kMany = 50000;
  size_t loads_ = 0;
  std::vector<std::string> warnings_;
};

TEST_F(AutomaticDevice, LeavesTheGpuUnloadedForSmallWork) {
  EXPECT_EQ(choose(500, Health::sound), "cpu");
  EXPECT_EQ(loads_, 0);
}

TEST_F(AutomaticDevice, TakesTheGpuForLargeWorkIfThereIsOne) {
  EXPECT_EQ(choose(kMany, Health::sound), "cuda");
  EXPECT_EQ(choose(kMany, std::nullopt), "cpu");
  EXPECT_THAT(warnings_, testing::IsEmpty());
}

TEST_F(AutomaticDevice, FallsBackWithAWarningFromAGpuThatIsWrongOrFails) {
  EXPECT_EQ(choose(kMany, Health::wrong), "cpu");
  EXPECT_EQ(choose(kMany, Health::crashing), "cpu");
  EXPECT_THAT(warnings_, testing::ElementsAre(testing::HasSubstr("differs from the reference"),
                                              testing::HasSubstr("The device is lost.")));
}

}  // namespace
}  // namespace growmlp::test
