#include "devices/watch.hpp"

namespace growmlp {
namespace {

class WatchedEngine final : public Engine {
 public:
  WatchedEngine(std::unique_ptr<Engine> engine, const std::function<void()>& on_step)
      : engine_(std::move(engine)), on_step_(on_step) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    step().evaluate(shape, request, members);
  }
  std::vector<Candidate> screen(const Architecture& shape, std::span<const Member> members,
                                std::span<const double> units, size_t keep) override {
    return step().screen(shape, members, units, keep);
  }
  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    return step().drop_costs(shape, members);
  }
  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    return step().derivative_moments(shape, members);
  }
  Cover cover(const CoverRequest& request) override { return step().cover(request); }
  std::vector<double> forward(const Network& network, size_t layer) override {
    return step().forward(network, layer);
  }

 private:
  Engine& step() {
    on_step_();
    return *engine_;
  }

  std::unique_ptr<Engine> engine_;
  const std::function<void()>& on_step_;
};

class WatchedBackend final : public Backend {
 public:
  WatchedBackend(const Backend& backend, const std::function<void()>& on_step)
      : backend_(backend), on_step_(on_step) {}

  std::string name() const override { return backend_.name(); }
  std::string description() const override { return backend_.description(); }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<WatchedEngine>(backend_.load(rows, reduction), on_step_);
  }

 private:
  const Backend& backend_;
  const std::function<void()>& on_step_;
};

}  // namespace

std::unique_ptr<Backend> watched(const Backend& backend, const std::function<void()>& on_step) {
  return std::make_unique<WatchedBackend>(backend, on_step);
}

}  // namespace growmlp
