// Each operation on every back end that this machine has. Items are members.
// With --write-case SHAPE DEVICE FILE, it writes a case for a peer instead.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "growmlp/devices.hpp"
#include "growmlp/error.hpp"
#include "growmlp/population.hpp"
#include "growmlp/training.hpp"
#include "training.hpp"
#include "workload.hpp"

namespace growmlp::bench {
namespace {

using Operation = std::function<void(Engine&, Workload&)>;

void add(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime()->Unit(benchmark::kMillisecond);
}

void add_operation(const std::string& name, const Backend& backend, const Shape& size, Task task,
                   const Operation& operation) {
  add(name, [=, &backend](benchmark::State& state) {
    Workload work(size, task);
    const auto engine = backend.load(work.rows, nullptr);
    // The first call allocates. The reference has nothing to warm, and takes long.
    if (backend.name() != "reference") operation(*engine, work);
    while (state.KeepRunning()) operation(*engine, work);
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(size.members));
    state.SetLabel(backend.description());
  });
}

Operation evaluation(Objective objective, Precision precision) {
  return [=](Engine& engine, Workload& work) {
    engine.evaluate(work.shape, {.objective = objective, .precision = precision}, work.members);
    for (const Member& member : work.members) {
      if (member.losses.failed()) throw std::runtime_error("a member failed");
    }
  };
}

void add_operations(const Backend& backend, const Shape& size) {
  const auto name = [&](const char* operation, const char* precision) {
    return std::string(operation)
        .append("/")
        .append(backend.name())
        .append(precision)
        .append(size.name);
  };
  const bool tuned = backend.name() != "reference";
  for (const auto& [label, precision] :
       {std::pair{"/f64/", Precision::float64}, {"/mixed/", Precision::mixed}}) {
    add_operation(name("criterion", label), backend, size, Task::regress,
                  evaluation(Objective::criterion, precision));
    if (!tuned) return;
    add_operation(name("cross_entropy", label), backend, size, Task::classify,
                  evaluation(Objective::cross_entropy, precision));
  }
  add_operation(name("own_j1", "/f64/"), backend, size, Task::regress,
                [](Engine& engine, Workload& work) {
                  engine.evaluate_criterion(work.shape, {}, work.members, j1_criterion);
                });
  // As many candidates as units, for which the members' own weights serve.
  add_operation(
      name("screen", "/f64/"), backend, size, Task::regress, [](Engine& engine, Workload& work) {
        const auto units =
            std::span(work.weights).last(work.members.size() * work.shape.output().offset);
        benchmark::DoNotOptimize(engine.screen(work.shape, work.members, units, 3));
      });
  add_operation(name("forward", "/f64/"), backend, size, Task::regress,
                [](Engine& engine, Workload& work) {
                  Network network(work.shape);
                  for (const Member& member : work.members) {
                    std::ranges::copy(member.weights, network.weights.begin());
                    benchmark::DoNotOptimize(engine.forward(network, 1));
                  }
                });
}

using Clock = std::chrono::steady_clock;

/// An ill-conditioned bowl that times itself, so that the rest of `train` is the host's step.
class Bowl final : public Engine {
 public:
  size_t evaluations = 0;
  Clock::duration spent{};

  void evaluate(const Architecture& /*shape*/, const Request& /*request*/,
                std::span<Member> members) override {
    const auto start = Clock::now();
    evaluations += members.size();
    for (Member& member : members) {
      double loss = 1;
      double curvature = 1;
      for (size_t i = 0; i < member.gradient.size(); ++i) {
        member.gradient[i] = 2 * curvature * member.weights[i];
        loss += curvature * member.weights[i] * member.weights[i];
        curvature *= 0.9;
      }
      member.losses.training = loss;
    }
    spent += Clock::now() - start;
  }
  std::vector<RankedUnit> screen(const Architecture&, std::span<const Member>,
                                 std::span<const double>, size_t) override {
    return {};
  }
  std::vector<double> drop_costs(const Architecture&, std::span<const Member>) override {
    return {};
  }
  std::vector<double> derivative_moments(const Architecture&, std::span<const Member>) override {
    return {};
  }
  Cover cover(const CoverRequest&) override { return {}; }
  std::vector<double> forward(const Network&, size_t) override { return {}; }
  void evaluate_criterion(const Architecture&, const Request&, std::span<Member>,
                          const LayerCriterion&) override {}
  void advance(std::span<Trainee>, size_t, Precision) override {}
  std::vector<double> outputs(const CurvedNetwork&, Precision) override { return {}; }
};

void host_step(benchmark::State& state, Optimiser optimiser) {
  const Workload work(kShapes[0]);
  Bowl bowl;
  while (state.KeepRunning()) {
    std::vector<Learner> learners;
    for (const Member& member : work.members) {
      learners.push_back({Network(work.shape), &work.fold});
      std::ranges::copy(member.weights, learners.back().network.weights.begin());
    }
    bowl.spent = {};
    const auto start = Clock::now();
    train({work.rows, bowl, Hardware{}.thread_count()}, learners,
          {.optimiser = optimiser, .tolerance = 0});
    state.SetIterationTime(
        std::chrono::duration<double>(Clock::now() - start - bowl.spent).count());
  }
  state.SetItemsProcessed(static_cast<std::int64_t>(bowl.evaluations));
}

int run(int argc, char** argv) {
  if (argc == 5 && argv[1] == std::string_view("--write-case")) {
    const auto* size = std::ranges::find(kShapes, std::string_view(argv[2]), &Shape::name);
    if (size == kShapes.end()) throw InputError("the shapes are small, medium and large");
    const bool on_gpu = argv[3] == std::string_view("cuda");
    write_case(*size, *open_backend({on_gpu ? Device::cuda : Device::cpu}), argv[4]);
    return 0;
  }
  std::vector<std::unique_ptr<Backend>> backends;
  for (const Device device : {Device::reference, Device::cpu, Device::cuda}) {
    try {
      // Room for the large shape's rows and states, as its peer has.
      backends.push_back(open_backend({.device = device, .memory = 1'000'000'000}));
    } catch (const InputError& absence) {
      benchmark::AddCustomContext("cuda", absence.what());
    }
  }
  for (const auto& backend : backends) {
    for (const Shape& size : kShapes) add_operations(*backend, size);
    if (backend->name() == "reference") continue;
    add_training_benchmarks(*backend);
    for (const Shape& size :
         {Shape{"/medium", 12455, 17, 32, 5, 64}, Shape{"/10x_rows", 124550, 17, 32, 5, 64},
          Shape{"/10x_members", 12455, 17, 32, 5, 640}}) {
      add_operation(std::string("scaling/").append(backend->name()).append(size.name), *backend,
                    size, Task::regress, evaluation(Objective::criterion, Precision::float64));
    }
  }
  for (const auto& [name, optimiser] : {std::pair{"host_step/lbfgs/small", Optimiser::lbfgs},
                                        {"host_step/bfgs/small", Optimiser::bfgs}}) {
    benchmark::RegisterBenchmark(name, host_step, optimiser)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}

}  // namespace
}  // namespace growmlp::bench

int main(int argc, char** argv) {
  try {
    return growmlp::bench::run(argc, argv);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "growmlp-bench: %s\n", error.what()));
    return 1;
  }
}
