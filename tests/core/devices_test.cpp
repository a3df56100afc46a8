#include <gmock/gmock.h>

#include "devices/choice.hpp"
#include "devices/forwarding.hpp"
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
      return gpu ? PluginResult{std::make_unique<FakeGpu>(*gpu), "", 2}
                 : PluginResult{nullptr, kNoDriver};
    };
    const auto seconds = [&](const TypicalCall& call, const Backend& backend) {
      // The call must run, but its time would make the test depend on the machine.
      call.seconds_on(backend);
      return backend.name() == "cuda" ? gpu_seconds_ : 1.0;
    };
    const auto warn = [&](const std::string& message) { warnings_.push_back(message); };
    return choose_backend(hardware_, {random_rows({rows, 10}), minibatches_}, warn, {load, seconds})
        ->name();
  }

  static constexpr size_t kMany = 30000;
  Hardware hardware_{Device::automatic, 2};
  bool minibatches_ = false;
  double gpu_seconds_ = 0.5;
  size_t loads_ = 0;
  std::vector<std::string> warnings_;
};

TEST_F(AutomaticDevice, LeavesTheGpuUnloadedForSmallWork) {
  EXPECT_EQ(choose(3000, Health::sound), "cpu");
  minibatches_ = true;
  EXPECT_EQ(choose(500, Health::sound), "cpu");
  EXPECT_EQ(loads_, 0);
}

TEST_F(AutomaticDevice, TakesTheGpuForLargeWorkIfThereIsOne) {
  EXPECT_EQ(choose(kMany, Health::sound), "cuda");
  EXPECT_EQ(choose(kMany, std::nullopt), "cpu");
  EXPECT_THAT(warnings_, testing::IsEmpty());
}

TEST_F(AutomaticDevice, CountsAPopulationsStepsAndNotOnePass) {
  minibatches_ = true;
  EXPECT_EQ(choose(kMany, Health::sound), "cuda");
  hardware_.threads = 16;
  EXPECT_EQ(choose(kMany, Health::sound), "cpu") << "it would end before the GPU had started";
}

TEST_F(AutomaticDevice, KeepsTheCpuUnlessTheGpuProvesClearlyFaster) {
  gpu_seconds_ = 0.9;
  EXPECT_EQ(choose(kMany, Health::sound), "cpu");
  EXPECT_EQ(loads_, 1);
  EXPECT_THAT(warnings_, testing::IsEmpty());
}

TEST_F(AutomaticDevice, FallsBackWithAWarningFromAGpuThatIsWrongOrFails) {
  EXPECT_EQ(choose(kMany, Health::wrong), "cpu");
  EXPECT_EQ(choose(kMany, Health::crashing), "cpu");
  EXPECT_THAT(warnings_, testing::ElementsAre(testing::HasSubstr("differs from the reference"),
                                              testing::HasSubstr("The device is lost.")));
}

TEST_F(AutomaticDevice, WarnsOfAGpuPastTheLast) {
  hardware_ = {.device = Device::cuda, .gpu = 1};
  choose(10, Health::sound);
  EXPECT_THAT(warnings_, testing::IsEmpty());
  hardware_.gpu = 5;
  EXPECT_EQ(choose(10, Health::sound), "cuda");
  EXPECT_THAT(warnings_,
              testing::ElementsAre(testing::EndsWith("has 2, counted from 0. Using GPU 1.")));
}

enum class Part { cross_entropy, deep_networks, minibatches };

/// Is `cpu`, but for one part that it gets slightly wrong.
class Flawed final : public ForwardingBackend {
 public:
  Flawed(const Backend& cpu, Part part) : ForwardingBackend(cpu), part_(part) {}
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<FlawedEngine>(inner().load(rows, reduction), part_);
  }

 private:
  struct FlawedEngine final : ForwardingEngine {
    FlawedEngine(std::unique_ptr<Engine> cpu, Part flaw) : engine(std::move(cpu)), part(flaw) {}
    Engine& inner() override { return *engine; }
    void evaluate(const Architecture& shape, const Request& request,
                  std::span<Member> members) override {
      engine->evaluate(shape, request, members);
      if ((part == Part::cross_entropy && request.objective == Objective::cross_entropy) ||
          (part == Part::deep_networks && shape.hidden().size() > 1))
        members[0].gradient[0] += 1e-4;
    }
    void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
      if (part == Part::minibatches) members[0].schedule.decay *= 1.1;
      engine->advance(members, steps, precision);
    }

    std::unique_ptr<Engine> engine;
    Part part;
  };

  Part part_;
};

TEST(SelfCheck, CoversWhatADefaultFitUses) {
  const auto cpu = open_backend({Device::cpu});
  for (const Part part : {Part::cross_entropy, Part::deep_networks, Part::minibatches})
    EXPECT_GT(difference_from_reference(Flawed(*cpu, part)), kAgreement) << static_cast<int>(part);
}

}  // namespace
}  // namespace growmlp::test
