#include <fmt/format.h>

#include <optional>
#include <stdexcept>

#include "cover.hpp"
#include "cpu_backend.hpp"
#include "engine/contract.hpp"
#include "operations.hpp"
#include "training/trainer.hpp"

namespace growmlp::cpu {
namespace {

std::vector<const Kernels*> usable_kernels() {
  std::vector<const Kernels*> usable{&kBaselineKernels};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    usable.push_back(&kAvx2Kernels);
  }
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    usable.push_back(&kAvx512Kernels);
  }
#endif
  return usable;
}

class CpuEngine final : public Engine {
 public:
  CpuEngine(const RowSource& rows, Reduction* reduction, const Settings& settings)
      : rows_(rows), reduction_(reduction), settings_(settings) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    check_batch(rows_, shape, members);
    check_request(shape, request, members);
    if (request.precision == Precision::float64) {
      f64().evaluate(shape, request, members, room_beside(f64(), f32_));
    } else {
      f32().evaluate(shape, request, members, room_beside(f32(), f64_));
    }
  }

  void evaluate_criterion(const Architecture& shape, const Request& request,
                          std::span<Member> members, const LayerCriterion& criterion) override {
    check_batch(rows_, shape, members);
    check_own_request(shape, request, members);
    if (request.precision == Precision::float64) {
      f64().evaluate_criterion(shape, request, members, criterion, room_beside(f64(), f32_));
    } else {
      f32().evaluate_criterion(shape, request, members, criterion, room_beside(f32(), f64_));
    }
  }

  std::vector<RankedUnit> screen(const Architecture& shape, std::span<const Member> members,
                                 std::span<const double> units, size_t keep) override {
    check_batch(rows_, shape, members);
    const size_t count = candidate_layout(shape, members.size(), units.size(), keep).per_member;
    const std::vector<double> gains = f64().gains(shape, members, units, count);
    std::vector<RankedUnit> best(members.size() * keep);
    for (size_t k = 0; k < members.size(); ++k) {
      rank_candidates(std::span(gains).subspan(k * count, count),
                      std::span(best).subspan(k * keep, keep));
    }
    return best;
  }

  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    check_batch(rows_, shape, members);
    return f64().drop_costs(shape, members);
  }

  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    check_batch(rows_, shape, members);
    return f64().derivative_moments(shape, members);
  }

  Cover cover(const CoverRequest& request) override {
    return cover_blocks(f64().team(), rows_, request);
  }

  std::vector<double> forward(const Network& network, size_t layer) override {
    check_forward(rows_, network, layer);
    return f64().forward(network, layer);
  }

  void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    check_trainees(rows_, members);
    precision == Precision::float64 ? trainer_f64().advance(members, steps)
                                    : trainer_f32().advance(members, steps);
  }

  std::vector<double> outputs(const CurvedNetwork& network, Precision precision) override {
    check_curved(rows_, network);
    return precision == Precision::float64 ? trainer_f64().outputs(network)
                                           : trainer_f32().outputs(network);
  }

 private:
  // Each precision's copy of the rows is made when it is first wanted.
  Operations<double>& f64() {
    return f64_ ? *f64_ : f64_.emplace(rows_, reduction_, settings_, settings_.kernels.f64);
  }
  Operations<float>& f32() {
    return f32_ ? *f32_ : f32_.emplace(rows_, reduction_, settings_, settings_.kernels.f32);
  }

  Trainer<double>& trainer_f64() {
    if (!trainer_f64_) trainer_f64_.emplace(rows_, settings_.threads, settings_.kernels.train_f64);
    return *trainer_f64_;
  }
  Trainer<float>& trainer_f32() {
    if (!trainer_f32_) trainer_f32_.emplace(rows_, settings_.threads, settings_.kernels.train_f32);
    return *trainer_f32_;
  }

  /// The bytes left for one precision's states. The other keeps its own while they are few, since
  /// searches alternate.
  size_t room_beside(const auto& own, auto& other) const {
    const size_t tiles = own.tile_bytes() + (other ? other->tile_bytes() : 0);
    const size_t room = settings_.memory - std::min(tiles, settings_.memory);
    if (!other) return room;
    other->release_states_over(room / 8);
    return room - other->state_bytes();
  }

  const RowSource& rows_;
  Reduction* reduction_;
  Settings settings_;
  std::optional<Operations<double>> f64_;
  std::optional<Operations<float>> f32_;
  std::optional<Trainer<double>> trainer_f64_;
  std::optional<Trainer<float>> trainer_f32_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Settings& settings) : settings_(settings) {}

  std::string name() const override { return "cpu"; }
  std::string description() const override {
    return fmt::format("{}, {} thread{}", settings_.kernels.name, settings_.threads,
                       settings_.threads == 1 ? "" : "s");
  }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<CpuEngine>(rows, reduction, settings_);
  }

 private:
  Settings settings_;
};

}  // namespace
}  // namespace growmlp::cpu

namespace growmlp {

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const cpu::Kernels* kernels : cpu::usable_kernels()) names.emplace_back(kernels->name);
  return names;
}

std::unique_ptr<Backend> make_cpu_backend(size_t threads, const std::string& instruction_set,
                                          size_t memory) {
  if (threads == 0) throw std::invalid_argument("the cpu back end needs a thread");
  for (const cpu::Kernels* kernels : cpu::usable_kernels()) {
    if (kernels->name == instruction_set) {
      return std::make_unique<cpu::CpuBackend>(cpu::Settings{*kernels, threads, memory});
    }
  }
  throw std::invalid_argument("this processor lacks " + instruction_set);
}

}  // namespace growmlp
