#include "devices/failover.hpp"

#include "growmlp/error.hpp"
#include "growmlp/population.hpp"

namespace growmlp {
namespace {

class FailoverBackend final : public Backend {
 public:
  FailoverBackend(std::unique_ptr<Backend> gpu, std::unique_ptr<Backend> cpu, WarningHandler warn)
      : gpu_(std::move(gpu)), cpu_(std::move(cpu)), warn_(std::move(warn)) {}

  std::string name() const override { return current().name(); }
  std::string description() const override { return current().description(); }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override;
  size_t accelerator_bytes() const override {
    size_t bytes = 0;
    try_gpu([&] { bytes = gpu_->accelerator_bytes(); });
    return bytes;
  }

  bool failed() const { return failed_; }
  const Backend& current() const { return failed_ ? *cpu_ : *gpu_; }
  /// Returns whether the GPU did it.
  bool try_gpu(const std::function<void()>& work) const {
    try {
      if (!failed_) work();
    } catch (const DeviceFault& fault) {
      failed_ = true;
      if (warn_) warn_(std::string(fault.cause()) + " The fit continues on the CPU.");
    }
    return !failed_;
  }

 private:
  std::unique_ptr<Backend> gpu_;
  std::unique_ptr<Backend> cpu_;
  WarningHandler warn_;
  mutable bool failed_ = false;
};

/// A failed call has changed nothing that its repetition reads.
class FailoverEngine final : public Engine {
 public:
  FailoverEngine(const FailoverBackend& backend, const RowSource& rows)
      : backend_(backend), rows_(rows) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    run([&](Engine& own) { own.evaluate(shape, request, members); });
  }
  void evaluate_criterion(const Architecture& shape, const Request& request,
                          std::span<Member> members, const LayerCriterion& criterion) override {
    run([&](Engine& own) { own.evaluate_criterion(shape, request, members, criterion); });
  }
  std::vector<RankedUnit> screen(const Architecture& shape, std::span<const Member> members,
                                 std::span<const double> units, size_t keep) override {
    return ask(&Engine::screen, shape, members, units, keep);
  }
  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    return ask(&Engine::drop_costs, shape, members);
  }
  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    return ask(&Engine::derivative_moments, shape, members);
  }
  Cover cover(const CoverRequest& request) override { return ask(&Engine::cover, request); }
  std::vector<double> forward(const Network& network, size_t layer) override {
    return ask(&Engine::forward, network, layer);
  }
  std::vector<double> outputs(const CurvedNetwork& network, Precision precision) override {
    return ask(&Engine::outputs, network, precision);
  }
  bool minimise(const Architecture& shape, const Request& request, std::span<Member> members,
                const SearchPlan& plan) override {
    return ask(&Engine::minimise, shape, request, members, plan);
  }

  /// The call that fails takes no steps, so that its caller may first choose fewer rows.
  void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    const bool on_cpu = backend_.failed();
    if (backend_.try_gpu([&] { engine().advance(members, steps, precision); })) return;
    for (Trainee& member : members) {
      if (const auto lost = member.state ? member.state->unreported_steps() : std::nullopt) {
        member.steps_taken -= *lost;
        member.state.reset();
      }
    }
    if (on_cpu) engine().advance(members, steps, precision);
  }

 private:
  Engine& engine() {
    if (!engine_ || loaded_by_ != &backend_.current()) {
      engine_.reset();
      loaded_by_ = &backend_.current();
      engine_ = loaded_by_->load(rows_, nullptr);
    }
    return *engine_;
  }
  void run(const std::function<void(Engine&)>& call) {
    if (!backend_.try_gpu([&] { call(engine()); })) call(engine());
  }
  template <class Result, class... Parameters, class... Arguments>
  Result ask(Result (Engine::*operation)(Parameters...), const Arguments&... arguments) {
    Result result{};
    run([&](Engine& own) { result = (own.*operation)(arguments...); });
    return result;
  }

  const FailoverBackend& backend_;
  const RowSource& rows_;
  const Backend* loaded_by_ = nullptr;
  std::unique_ptr<Engine> engine_;
};

std::unique_ptr<Engine> FailoverBackend::load(const RowSource& rows, Reduction* reduction) const {
  if (reduction != nullptr) throw std::invalid_argument("shared rows cannot change their device");
  return std::make_unique<FailoverEngine>(*this, rows);
}

}  // namespace

std::unique_ptr<Backend> with_failover(std::unique_ptr<Backend> gpu, std::unique_ptr<Backend> cpu,
                                       WarningHandler warn) {
  return std::make_unique<FailoverBackend>(std::move(gpu), std::move(cpu), std::move(warn));
}

}  // namespace growmlp
