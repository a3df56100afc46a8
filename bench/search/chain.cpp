// Counts a fit's multiply-adds, and those that lie on its longest chain when threads share them.
#include <fmt/format.h>

#include <numeric>

#include "devices/forwarding.hpp"
#include "engine/minibatch.hpp"
#include "growmlp/fit.hpp"
#include "tables.hpp"

namespace growmlp::bench {
namespace {

/// The rows that `cpu` gives a thread at a time: of a batch, and in a pass over a whole table.
constexpr size_t kBatchTileRows = 64;
constexpr size_t kRunRows = 1024;

struct Tally {
  size_t threads = 1;
  double all = 0;
  double chain = 0;
  size_t minibatch_steps = 0;
  size_t search_steps = 0;
  double seconds = 0;

  /// Tasks that may run side by side. Each goes to the thread that is free first.
  void add(std::span<const double> tasks, size_t times = 1) {
    std::vector<double> busy(threads);
    for (const double task : tasks) *std::ranges::min_element(busy) += task;
    all += static_cast<double>(times) * std::reduce(busy.begin(), busy.end());
    chain += static_cast<double>(times) * std::ranges::max(busy);
  }
};

void add_tiles(std::vector<double>& tasks, size_t rows, size_t tile_rows, double work_per_row) {
  for (size_t first = 0; first < rows; first += tile_rows)
    tasks.push_back(work_per_row * static_cast<double>(std::min(tile_rows, rows - first)));
}

/// Forward, the gradient, and back to all that is trained below.
double pass_work(const Architecture& shape, size_t curves) {
  const PlacedLayer& first = shape.layers()[0];
  return static_cast<double>(3 * shape.weight_count() - first.units * (first.width - curves));
}

/// On average. Each side rotates there and back, observes every fourth step and turns every 32nd.
double optimiser_work(const PlacedLayer& layer, const Schedule& schedule) {
  const auto weights = static_cast<double>(layer.units * layer.width);
  double work = weights;
  for (const size_t side : {layer.units, layer.width}) {
    const auto n = static_cast<double>(side);
    if (schedule.preconditioned && side <= kLongestBasis)
      work += 2.25 * n * weights + (3 * n * n * n + 2 * n * weights) / 32;
  }
  return work;
}

class CountingEngine final : public ForwardingEngine {
 public:
  CountingEngine(std::unique_ptr<Engine> engine, size_t rows, Tally& tally)
      : engine_(std::move(engine)), rows_(rows), tally_(tally) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    const auto reads = static_cast<double>(shape.output().width);
    add_passes(
        members.size(),
        (request.gradient ? pass_work(shape, 0) : static_cast<double>(shape.weight_count())) +
            (request.objective == Objective::criterion ? reads * reads / 2 : 0));
    tally_.search_steps += request.gradient ? 1 : 0;
    timed([&] { engine_->evaluate(shape, request, members); });
  }

  std::vector<double> outputs(const CurvedNetwork& network, Precision precision) override {
    add_passes(1, static_cast<double>(network.network.weights.size()));
    std::vector<double> result;
    timed([&] { result = engine_->outputs(network, precision); });
    return result;
  }

  void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    const auto steps_of = [&](const Trainee& member) {
      return member.running() ? std::min(steps, member.schedule.steps - member.steps_taken) : 0;
    };
    // In stretches over which the same members run.
    for (size_t done = 0;;) {
      std::vector<double> tiles;
      std::vector<double> layers;
      size_t end = SIZE_MAX;
      for (const Trainee& member : members) {
        if (steps_of(member) <= done) continue;
        end = std::min(end, steps_of(member));
        const Architecture& shape = member.learned.network.shape;
        add_tiles(tiles, member.schedule.batch_rows, kBatchTileRows,
                  pass_work(shape, member.learned.curves.size()));
        for (const PlacedLayer& layer : shape.layers())
          layers.push_back(optimiser_work(layer, member.schedule));
      }
      if (tiles.empty()) break;
      tally_.add(tiles, end - done);
      tally_.add(layers, end - done);
      tally_.minibatch_steps += end - done;
      done = end;
    }
    timed([&] { engine_->advance(members, steps, precision); });
  }

 private:
  Engine& inner() override { return *engine_; }

  void add_passes(size_t members, double work_per_row) {
    std::vector<double> tasks;
    for (size_t k = 0; k < members; ++k) add_tiles(tasks, rows_, kRunRows, work_per_row);
    tally_.add(tasks);
  }
  void timed(const std::function<void()>& call) {
    const double start = cpu_seconds();
    call();
    tally_.seconds += cpu_seconds() - start;
  }

  std::unique_ptr<Engine> engine_;
  size_t rows_;
  Tally& tally_;
};

class CountingBackend final : public ForwardingBackend {
 public:
  CountingBackend(const Backend& backend, Tally& tally)
      : ForwardingBackend(backend), tally_(tally) {}

  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<CountingEngine>(inner().load(rows, reduction), rows.rows(), tally_);
  }

 private:
  Tally& tally_;
};

}  // namespace

void measure_chains(std::span<const DevelopmentTable> tables, size_t threads) {
  fmt::print(
      "| Table | Multiply-adds | On the longest chain of {} threads | Ratio | Minibatch steps | "
      "Search steps | Their share of the time | Multiply-adds a second |\n"
      "|---|---|---|---|---|---|---|---|\n",
      threads);
  for (const DevelopmentTable& table : tables) {
    Tally tally{.threads = threads};
    FitOptions options{.roles = table.roles, .hardware = {Device::cpu, 1}};
    const auto cpu = open_backend(options.hardware);
    const CountingBackend counting(*cpu, tally);
    options.backend = &counting;
    const double start = cpu_seconds();
    fit(table.whole, options);
    fmt::print("| {} | {:.3g} | {:.3g} | {:.1f} | {} | {} | {:.2f} | {:.3g} |\n", table.name,
               tally.all, tally.chain, tally.all / tally.chain, tally.minibatch_steps,
               tally.search_steps, tally.seconds / (cpu_seconds() - start),
               tally.all / tally.seconds);
  }
}

}  // namespace growmlp::bench
