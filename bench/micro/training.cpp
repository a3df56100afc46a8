#include "training.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "growmlp/population.hpp"
#include "growmlp/random.hpp"

namespace growmlp::bench {
namespace {

struct TrainingShape {
  const char* name;
  size_t inputs;
  size_t units;
  size_t outputs;
  size_t batch_rows;
  size_t members;
};

MemoryRows smooth_rows(const TrainingShape& size) {
  constexpr size_t kRows = 16384;
  Random random(0);
  MemoryRows rows(size.inputs, size.outputs);
  std::vector<double> x(size.inputs);
  std::vector<double> y(size.outputs);
  for (size_t row = 0; row < kRows; ++row) {
    for (double& value : x) value = random.normal();
    for (size_t c = 0; c < y.size(); ++c) y[c] = std::sin(x[c] * x[c + 1]) + 0.1 * random.normal();
    rows.add(x, y);
  }
  return rows;
}

void measure_training(benchmark::State& state, const Backend& backend, const TrainingShape& size,
                      bool preconditioned) {
  // A whole number of the preconditioner's cycles.
  constexpr size_t kSteps = 64;
  const MemoryRows rows = smooth_rows(size);
  const auto engine = backend.load(rows, nullptr);
  const Layer hidden{size.units, Activation::smooth_relu};
  std::vector<Trainee> members;
  for (size_t k = 0; k < size.members; ++k) {
    Network network(
        Architecture(size.inputs, {hidden, hidden, {size.outputs, Activation::linear}}));
    Random random(k);
    for (double& weight : network.weights) weight = 0.1 * random.normal();
    members.push_back({.learned = {network},
                       .schedule = {.steps = SIZE_MAX,
                                    .batch_rows = size.batch_rows,
                                    .rate = 0.003,
                                    .decay = 0.01,
                                    .preconditioned = preconditioned},
                       .seed = k,
                       .reports = false});
  }
  engine->advance(members, kSteps, Precision::mixed);
  while (state.KeepRunning()) engine->advance(members, kSteps, Precision::mixed);
  if (std::ranges::any_of(members, &Trainee::failed)) throw std::runtime_error("a member failed");
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kSteps * size.members));
  state.SetLabel(backend.description());
}

}  // namespace

void add_training_benchmarks(const Backend& backend) {
  constexpr std::array<TrainingShape, 6> kSizes{{{"small", 8, 32, 1, 128, 64},
                                                 {"medium", 17, 64, 5, 256, 32},
                                                 {"large", 54, 256, 7, 1024, 4},
                                                 {"10x_members", 17, 64, 5, 256, 320},
                                                 {"256_small", 8, 32, 1, 128, 256},
                                                 {"256_medium", 17, 64, 5, 256, 256}}};
  for (const bool preconditioned : {false, true}) {
    for (const TrainingShape& size : kSizes) {
      const std::string name =
          "train/" + backend.name() + (preconditioned ? "/preconditioned/" : "/plain/") + size.name;
      benchmark::RegisterBenchmark(name.c_str(),
                                   [=, &backend](benchmark::State& state) {
                                     measure_training(state, backend, size, preconditioned);
                                   })
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace growmlp::bench
