#include "ptx/call_counts.hpp"

#include <algorithm>
#include <ctime>
#include <map>
#include <utility>

#include "cuda_backend.hpp"
#include "devices/forwarding.hpp"
#include "evaluator.hpp"
#include "growmlp/training.hpp"

namespace growmlp::test {
namespace {

/// Counts the evaluations of a search on the host, by precision.
class StepCounter final : public ForwardingEngine {
 public:
  explicit StepCounter(Engine& engine) : engine_(engine) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    if (request.gradient) ++steps[request.precision];
    engine_.evaluate(shape, request, members);
  }

  std::map<Precision, size_t> steps;

 private:
  Engine& inner() override { return engine_; }

  Engine& engine_;
};

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// Takes the time of a scope out of the host's.
class StandIn {
 public:
  explicit StandIn(FitCounts& counts) : counts_(counts) {}
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn() { counts_.host_seconds -= cpu_seconds() - start_; }

 private:
  FitCounts& counts_;
  double start_ = cpu_seconds();
};

/// Those of a step, beyond the few of every launch. A block waits once for each 32 to 128 terms of
/// its sums, and takes a pass's units 64 at a time.
double dependent_reads_of(const Trainee& member) {
  constexpr double kLookUps = 12;
  double reads = static_cast<double>(member.schedule.batch_rows) / 128;
  if (!member.learned.curves.empty())
    reads += kLookUps + static_cast<double>(member.schedule.batch_rows) / 64;
  double longest = 0;
  for (const PlacedLayer& layer : member.learned.network.shape.layers()) {
    const auto units = static_cast<double>(layer.units);
    const auto width = static_cast<double>(layer.width);
    reads += std::ceil(units / 64) * (1 + std::ceil(width / 32)) +
             std::ceil(width / 64) * (1 + std::ceil(units / 32));
    longest = std::max({longest, units, width});
  }
  // Every 32nd step orthonormalises, row by row.
  return reads + longest / 32;
}

/// The state of a member on each back end.
struct BothStates final : TrainingState {
  std::unique_ptr<TrainingState> cpu;
  std::unique_ptr<TrainingState> gpu;
};

Trainee twin_of(const Trainee& member, std::unique_ptr<TrainingState> state) {
  return {member.learned,   member.schedule,
          member.objective, member.training_parts,
          member.seed,      member.teacher_outputs,
          member.reports,   member.steps_taken,
          member.loss,      {},
          std::move(state)};
}

class ShadowedEngine final : public Engine {
 public:
  ShadowedEngine(const RowSource& rows, std::unique_ptr<Engine> cpu, std::unique_ptr<Engine> gpu,
                 FitCounts& counts)
      : rows_(rows), cpu_(std::move(cpu)), gpu_(std::move(gpu)), counts_(counts) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    counts_.search_steps += request.gradient ? 1 : 0;
    std::vector<std::vector<double>> weights;
    std::vector<Member> twins(members.begin(), members.end());
    for (Member& twin : twins)
      twin.weights = weights.emplace_back(twin.weights.begin(), twin.weights.end());
    gpu_->evaluate(shape, request, twins);
    const StandIn stand_in(counts_);
    cpu_->evaluate(shape, request, members);
  }
  void evaluate_criterion(const Architecture& shape, const Request& request,
                          std::span<Member> members, const LayerCriterion& criterion) override {
    cpu_->evaluate_criterion(shape, request, members, criterion);
  }
  std::vector<RankedUnit> screen(const Architecture& shape, std::span<const Member> members,
                                 std::span<const double> units, size_t keep) override {
    return both(&Engine::screen, shape, members, units, keep);
  }
  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    return both(&Engine::drop_costs, shape, members);
  }
  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    return both(&Engine::derivative_moments, shape, members);
  }
  Cover cover(const CoverRequest& request) override { return both(&Engine::cover, request); }
  std::vector<double> forward(const Network& network, size_t layer) override {
    return both(&Engine::forward, network, layer);
  }
  std::vector<double> outputs(const CurvedNetwork& network, Precision precision) override {
    return both(&Engine::outputs, network, precision);
  }

  /// A dry search never converges, so it gets the number of steps that the real one took.
  bool minimise(const Architecture& shape, const Request& request, std::span<Member> members,
                const SearchPlan& plan) override {
    std::vector<Learner> learners;
    for (const Member& member : members) {
      learners.push_back({Network(shape), member.fold, member.penalties});
      std::ranges::copy(member.weights, learners.back().network.weights.begin());
    }
    StepCounter counter(*cpu_);
    std::optional<StandIn> stand_in(counts_);
    train({rows_, counter}, learners,
          {.objective = request.objective,
           .optimiser = plan.memory == 0 ? Optimiser::bfgs : Optimiser::lbfgs,
           .evaluations = plan.evaluations + plan.finish,
           .tolerance = plan.tolerance,
           .frozen_layers = request.frozen_layers,
           .precision = request.precision});
    stand_in.reset();
    for (const auto& [precision, steps] : counter.steps) {
      Request own = request;
      own.precision = precision;
      // A dry search in mixed precision would spend its whole budget again on its finish.
      const size_t before = emulator::counts().synchronisations;
      const auto past_the_steps = [&, steps = steps] {
        return (emulator::counts().synchronisations - before) * cuda::kMostStepsBetweenLooks >=
               steps;
      };
      gpu_->minimise(shape, own, members, {plan.free, plan.memory, steps, 0, 0, past_the_steps});
      counts_.search_steps += steps;
    }
    for (size_t k = 0; k < members.size(); ++k)
      std::ranges::copy(learners[k].network.weights, members[k].weights.begin());
    return true;
  }

  void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    std::vector<Trainee> twins;
    bool quiet = true;
    size_t running = 0;
    size_t longest = 0;
    double most_reads = 0;
    for (Trainee& member : members) {
      auto* states = static_cast<BothStates*>(member.state.get());
      twins.push_back(twin_of(member, states != nullptr ? std::move(states->gpu) : nullptr));
      if (states != nullptr) member.state = std::unique_ptr(std::move(states->cpu));
      if (!member.running()) continue;
      const size_t left = member.schedule.steps - member.steps_taken;
      const size_t own = std::min(steps, left);
      const auto work = static_cast<double>(own * member.schedule.batch_rows *
                                            member.learned.network.weights.size());
      quiet = quiet && states != nullptr && !member.reports && own < left &&
              member.learned.network.shape.mask().empty();
      ++running;
      longest = std::max(longest, own);
      most_reads = std::max(most_reads, static_cast<double>(own) * dependent_reads_of(member));
      counts_.forward_work += work;
    }
    // When a member ends, the others' blocks are listed anew.
    quiet = std::exchange(running_, running) == running && quiet;
    const auto bytes = [] {
      return emulator::counts().uploaded_bytes + emulator::counts().downloaded_bytes;
    };
    const size_t before = bytes();
    const size_t launched = emulator::counts().blocks.size();
    gpu_->advance(twins, steps, precision);
    std::ranges::copy(std::span(emulator::counts().blocks).subspan(launched),
                      std::back_inserter(counts_.training_blocks));
    counts_.minibatch_steps += longest;
    counts_.dependent_reads += most_reads;
    counts_.quiet_member_calls += quiet ? running : 0;
    counts_.quiet_bytes += quiet ? bytes() - before : 0;
    const StandIn stand_in(counts_);
    cpu_->advance(members, steps, precision);
    for (size_t k = 0; k < members.size(); ++k) {
      if (!members[k].state) continue;
      auto states = std::make_unique<BothStates>();
      states->cpu = std::move(members[k].state);
      states->gpu = std::move(twins[k].state);
      members[k].state = std::move(states);
    }
  }

 private:
  template <class Result, class... Parameters, class... Arguments>
  Result both(Result (Engine::*operation)(Parameters...), const Arguments&... arguments) {
    (*gpu_.*operation)(arguments...);
    const StandIn stand_in(counts_);
    return (*cpu_.*operation)(arguments...);
  }

  const RowSource& rows_;
  std::unique_ptr<Engine> cpu_;
  std::unique_ptr<Engine> gpu_;
  FitCounts& counts_;
  size_t running_ = 0;
};

class ShadowedBackend final : public ForwardingBackend {
 public:
  ShadowedBackend(const Backend& gpu, const Backend& cpu, FitCounts& counts)
      : ForwardingBackend(gpu), cpu_(cpu), counts_(counts) {}

  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<ShadowedEngine>(rows, cpu_.load(rows, reduction),
                                            inner().load(rows, reduction), counts_);
  }

 private:
  const Backend& cpu_;
  FitCounts& counts_;
};

}  // namespace

size_t FitCounts::median_blocks() const {
  std::vector<size_t> sorted = training_blocks;
  std::ranges::sort(sorted);
  return sorted.empty() ? 0 : sorted[sorted.size() / 2];
}

double FitCounts::estimated_device_seconds() const {
  constexpr double kRead = 0.4e-6;
  // To start it, find a block's job and operands, and finish.
  constexpr double kLaunch = 2.1e-6 + 7 * kRead;
  constexpr double kWait = 20e-6;
  constexpr double kAllocation = 200e-6;
  constexpr double kBytesPerSecond = 1e10;
  // A fifth of the peak. Going back and the optimiser add three times the forward work.
  constexpr double kForwardPerSecond = 6e12 / 4;
  const auto real = [](size_t count) { return static_cast<double>(count); };
  return kLaunch * real(device.launches) + kRead * dependent_reads +
         forward_work / kForwardPerSecond + kWait * real(device.synchronisations) +
         kAllocation * real(device.allocations) +
         real(device.uploaded_bytes + device.downloaded_bytes) / kBytesPerSecond;
}

FitCounts count_calls(const Table& table, FitOptions options) {
  options.hardware.threads = 1;
  const emulator::DeviceSize size(80'000'000'000);
  const emulator::DryRun dry;
  FitCounts counts;
  const auto gpu = make_cuda_backend(1);
  const auto cpu = open_backend({Device::cpu, options.hardware.threads});
  const ShadowedBackend both(*gpu, *cpu, counts);
  options.backend = &both;
  emulator::counts() = {};
  const double start = cpu_seconds();
  fit(table, options);
  counts.host_seconds += cpu_seconds() - start;
  counts.device = emulator::counts();
  return counts;
}

}  // namespace growmlp::test
