// The criterion with its gradient, on every back end that this machine has.
#include <benchmark/benchmark.h>

#include <array>

#include "growmlp/devices.hpp"
#include "growmlp/error.hpp"
#include "growmlp/random.hpp"

namespace growmlp {
namespace {

struct Shape {
  const char* name;
  size_t rows;
  size_t inputs;
  size_t units;
  size_t targets;
  size_t members;
};

constexpr std::array kShapes{Shape{"small", 192, 2, 32, 1, 1024},
                             Shape{"medium", 12455, 17, 32, 5, 64},
                             Shape{"large", 200000, 54, 128, 7, 4}};

MemoryRows make_rows(const Shape& shape, Random random) {
  MemoryRows rows(shape.inputs, shape.targets);
  std::vector<double> x(shape.inputs);
  std::vector<double> y(shape.targets);
  for (size_t row = 0; row < shape.rows; ++row) {
    for (double& value : x) value = random.normal();
    for (size_t c = 0; c < y.size(); ++c) {
      y[c] = std::sin(x[c % x.size()] * x[(c + 1) % x.size()]) + 0.1 * random.normal();
    }
    rows.add(x, y);
  }
  return rows;
}

void criterion(benchmark::State& state, const Backend* backend, const Shape& size) {
  Random random(1);
  const MemoryRows rows = make_rows(size, random.fork("rows"));
  const Fold fold = centred_fold(rows, Task::regress);
  const Architecture shape(size.inputs, {{size.units}, {size.targets, Activation::linear}});
  const size_t count = shape.weight_count();
  std::vector<double> weights(size.members * count);
  std::vector<double> gradients(weights.size());
  for (double& weight : weights) weight = random.normal() / std::sqrt(size.inputs);
  std::vector<Member> members;
  for (size_t first = 0; first < weights.size(); first += count) {
    members.push_back({std::span(weights).subspan(first, count),
                       &fold,
                       {1e-4, 1e-4},
                       std::span(gradients).subspan(first, count)});
  }

  const auto engine = backend->load(rows, nullptr);
  // The first call allocates. The reference has nothing to warm, and takes long.
  if (backend->name() != "reference") engine->evaluate(shape, {}, members);
  while (state.KeepRunning()) engine->evaluate(shape, {}, members);
  for (const Member& member : members) {
    if (member.losses.failed()) state.SkipWithError("a member failed");
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(size.members));
  state.SetLabel(backend->description());
}

}  // namespace
}  // namespace growmlp

int main(int argc, char** argv) {
  using growmlp::Device;
  std::vector<std::unique_ptr<growmlp::Backend>> backends;
  for (const Device device : {Device::reference, Device::cpu, Device::cuda}) {
    try {
      backends.push_back(growmlp::open_backend({device}));
    } catch (const growmlp::InputError& absence) {
      benchmark::AddCustomContext("cuda", absence.what());
    }
  }
  for (const auto& backend : backends) {
    for (const auto& shape : growmlp::kShapes) {
      const std::string name = "criterion/" + backend->name() + "/f64/" + shape.name;
      benchmark::RegisterBenchmark(name.c_str(), growmlp::criterion, backend.get(), shape)
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
