// Bases for wrappers around a back end. A wrapper overrides only what it changes.
#pragma once

#include "growmlp/backend.hpp"
#include "growmlp/population.hpp"

namespace growmlp {

/// Passes every operation on to `inner()`. Each new operation of Engine needs a line here.
class ForwardingEngine : public Engine {
 public:
  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    inner().evaluate(shape, request, members);
  }
  std::vector<RankedUnit> screen(const Architecture& shape, std::span<const Member> members,
                                 std::span<const double> units, size_t keep) override {
    return inner().screen(shape, members, units, keep);
  }
  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    return inner().drop_costs(shape, members);
  }
  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    return inner().derivative_moments(shape, members);
  }
  Cover cover(const CoverRequest& request) override { return inner().cover(request); }
  std::vector<double> forward(const Network& network, size_t layer) override {
    return inner().forward(network, layer);
  }
  void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    inner().advance(members, steps, precision);
  }
  std::vector<double> outputs(const CurvedNetwork& network, Precision precision) override {
    return inner().outputs(network, precision);
  }
  bool minimise(const Architecture& shape, const Request& request, std::span<Member> members,
                const SearchPlan& plan) override {
    return inner().minimise(shape, request, members, plan);
  }
  void evaluate_criterion(const Architecture& shape, const Request& request,
                          std::span<Member> members, const LayerCriterion& criterion) override {
    inner().evaluate_criterion(shape, request, members, criterion);
  }

 protected:
  /// The wrapped engine. It is asked for once in each operation.
  virtual Engine& inner() = 0;
};

/// Reports the name of the wrapped back end, which must outlive it.
class ForwardingBackend : public Backend {
 public:
  explicit ForwardingBackend(const Backend& inner) : inner_(inner) {}

  std::string name() const override { return inner_.name(); }
  std::string description() const override { return inner_.description(); }
  size_t accelerator_bytes() const override { return inner_.accelerator_bytes(); }

 protected:
  const Backend& inner() const { return inner_; }

 private:
  const Backend& inner_;
};

}  // namespace growmlp
