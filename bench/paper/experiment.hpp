#pragma once

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>

#include "growmlp/fit.hpp"

namespace growmlp::paper {

/// A measurement, beside what was published and what this library holds itself to.
struct Figure {
  std::string name;
  /// Empty if the experiment was skipped.
  std::optional<double> measured;
  std::optional<double> published{};
  std::optional<double> at_most{};
  std::optional<double> at_least{};
  std::string note{};

  bool missed() const {
    return measured &&
           !(*measured <= at_most.value_or(INFINITY) && *measured >= at_least.value_or(-INFINITY));
  }
};

struct Lab {
  Hardware hardware;
  std::filesystem::path tables;
  std::filesystem::path pictures;
  std::optional<std::filesystem::path> data;
  std::vector<Figure> figures;

  void add(Figure figure) { figures.push_back(std::move(figure)); }

  /// On one thread, since the seeds run side by side.
  Fitted fit(const Table& table, Method method, std::uint64_t seed,
             std::optional<size_t> max_units = {}, Roles roles = {}) const {
    return growmlp::fit(
        table, {std::move(roles), std::move(method), {hardware.device, 1}, seed, max_units});
  }
  double error(const Model& model, const Table& table) const {
    return score(model, table, {Device::cpu, 1}).error;
  }

  /// run(seed) for the seeds from 0.
  template <class Run>
  auto over_seeds(size_t count, const Run& run) const {
    std::vector<decltype(run(0))> results(count);
    std::atomic<size_t> next = 0;
    std::vector<std::future<void>> workers(hardware.thread_count());
    for (auto& worker : workers) {
      worker = std::async(std::launch::async, [&] {
        for (size_t seed = next++; seed < count; seed = next++) results[seed] = run(seed);
      });
    }
    for (auto& worker : workers) worker.get();
    return results;
  }
};

/// One number from each of some runs.
class Sample {
 public:
  template <class Runs, class Measure>
  Sample(const Runs& runs, const Measure& measure) {
    for (const auto& run : runs) values_.push_back(static_cast<double>(std::invoke(measure, run)));
    std::ranges::sort(values_);
  }

  double sum() const {
    double total = 0;
    for (const double value : values_) total += value;
    return total;
  }
  double mean() const { return sum() / static_cast<double>(values_.size()); }
  double median() const {
    return (values_[(values_.size() - 1) / 2] + values_[values_.size() / 2]) / 2;
  }
  double max() const { return values_.back(); }

 private:
  std::vector<double> values_;
};

inline constexpr size_t kSeeds = 10;

inline size_t first_layer_units(const Fitted& fitted) {
  const auto hidden = fitted.model.network.shape.hidden();
  return hidden.empty() ? 0 : hidden[0].units;
}

void run_spirals(Lab& lab);
void run_sines(Lab& lab);
void run_gaussians(Lab& lab);
void run_radial(Lab& lab);
void run_criteria(Lab& lab);
void run_sleep(Lab& lab);
void run_di(Lab& lab);
void run_parity(Lab& lab);

}  // namespace growmlp::paper
