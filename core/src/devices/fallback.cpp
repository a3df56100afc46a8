#include "devices/fallback.hpp"

#include <array>

#include "devices/forwarding.hpp"

namespace growmlp {
namespace {

/// Each of its two engines loads the rows only if it is used.
class FallbackEngine final : public ForwardingEngine {
 public:
  FallbackEngine(const Backend& own, const Backend& cpu, const RowSource& rows,
                 Reduction* reduction)
      : own_(own), cpu_(cpu), rows_(rows), reduction_(reduction) {}

  bool advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    return trainer().advance(members, steps, precision);
  }
  std::optional<std::vector<double>> outputs(const CurvedNetwork& network,
                                             Precision precision) override {
    return trainer().outputs(network, precision);
  }

 private:
  Engine& inner() override { return *(engine_ ? engine_ : engine_ = own_.load(rows_, reduction_)); }
  Engine& trainer() { return *(trainer_ ? trainer_ : trainer_ = cpu_.load(rows_, nullptr)); }

  const Backend& own_;
  const Backend& cpu_;
  const RowSource& rows_;
  Reduction* reduction_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Engine> trainer_;
};

class FallbackBackend final : public ForwardingBackend {
 public:
  FallbackBackend(const Backend& backend, const Hardware& cpu)
      : ForwardingBackend(backend), cpu_(open_backend(cpu)) {}

  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<FallbackEngine>(inner(), *cpu_, rows, reduction);
  }

 private:
  std::unique_ptr<Backend> cpu_;
};

}  // namespace

std::unique_ptr<Backend> with_cpu_training(const Backend& backend, Hardware hardware) {
  MemoryRows probe(1, 1);
  probe.add(std::array{0.0}, std::array{0.0});
  if (backend.load(probe, nullptr)->advance({}, 0, Precision::mixed)) return nullptr;
  hardware.device = Device::cpu;
  return std::make_unique<FallbackBackend>(backend, hardware);
}

}  // namespace growmlp
