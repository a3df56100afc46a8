#include "devices/watch.hpp"

#include "devices/forwarding.hpp"

namespace growmlp {
namespace {

class WatchedEngine final : public ForwardingEngine {
 public:
  WatchedEngine(std::unique_ptr<Engine> engine, const std::function<void()>& on_step)
      : engine_(std::move(engine)), on_step_(on_step) {}

  bool minimise(const Architecture& shape, const Request& request, std::span<Member> members,
                const SearchPlan& plan) override {
    SearchPlan watched = plan;
    watched.should_stop = [&] {
      on_step_();
      return plan.should_stop && plan.should_stop();
    };
    return inner().minimise(shape, request, members, watched);
  }

 private:
  Engine& inner() override {
    on_step_();
    return *engine_;
  }

  std::unique_ptr<Engine> engine_;
  const std::function<void()>& on_step_;
};

class WatchedBackend final : public ForwardingBackend {
 public:
  WatchedBackend(const Backend& backend, const std::function<void()>& on_step)
      : ForwardingBackend(backend), on_step_(on_step) {}

  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<WatchedEngine>(inner().load(rows, reduction), on_step_);
  }

 private:
  const std::function<void()>& on_step_;
};

}  // namespace

std::unique_ptr<Backend> watched(const Backend& backend, const std::function<void()>& on_step) {
  return std::make_unique<WatchedBackend>(backend, on_step);
}

}  // namespace growmlp
