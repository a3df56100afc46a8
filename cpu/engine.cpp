#include <fmt/core.h>

#include <optional>
#include <stdexcept>

#include "base/contract.hpp"
#include "cover.hpp"
#include "cpu_backend.hpp"
#include "operations.hpp"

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
      : rows_(rows),
        reduction_(reduction),
        settings_(settings),
        f64_(rows, reduction, settings, settings.kernels.f64) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    check_batch(rows_, shape, members);
    check_request(shape, request, members);
    if (request.precision == Precision::float64) {
      f64_.evaluate(shape, request, members);
      return;
    }
    if (!f32_) f32_.emplace(rows_, reduction_, settings_, settings_.kernels.f32);
    f32_->evaluate(shape, request, members);
  }

  std::vector<Candidate> screen(const Architecture& shape, std::span<const Member> members,
                                std::span<const double> units, size_t keep) override {
    check_batch(rows_, shape, members);
    const size_t count = candidate_layout(shape, members.size(), units.size(), keep).per_member;
    const std::vector<double> gains = f64_.gains(shape, members, units, count);
    std::vector<Candidate> best(members.size() * keep);
    for (size_t k = 0; k < members.size(); ++k) {
      rank_candidates(std::span(gains).subspan(k * count, count),
                      std::span(best).subspan(k * keep, keep));
    }
    return best;
  }

  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    check_batch(rows_, shape, members);
    return f64_.drop_costs(shape, members);
  }

  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    check_batch(rows_, shape, members);
    return f64_.derivative_moments(shape, members);
  }

  Cover cover(const CoverRequest& request) override {
    return cover_blocks(f64_.team(), rows_, request);
  }

  std::vector<double> forward(const Network& network, size_t layer) override {
    check_forward(rows_, network, layer);
    return f64_.forward(network, layer);
  }

 private:
  const RowSource& rows_;
  Reduction* reduction_;
  Settings settings_;
  Operations<double> f64_;
  std::optional<Operations<float>> f32_;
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
                                          size_t kept_bytes) {
  if (threads == 0) throw std::invalid_argument("the cpu back end needs a thread");
  for (const cpu::Kernels* kernels : cpu::usable_kernels()) {
    if (kernels->name == instruction_set) {
      return std::make_unique<cpu::CpuBackend>(cpu::Settings{*kernels, threads, kept_bytes});
    }
  }
  throw std::invalid_argument("this processor lacks " + instruction_set);
}

}  // namespace growmlp
