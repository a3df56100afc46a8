#include <algorithm>
#include <stdexcept>

#include "cover.hpp"
#include "cuda_backend.hpp"
#include "driver.hpp"
#include "engine/contract.hpp"
#include "evaluator.hpp"
#include "growmlp/error.hpp"
#include "moments.hpp"
#include "own_criterion.hpp"
#include "population/trainer.hpp"
#include "products.hpp"
#include "ranking.hpp"

namespace growmlp::cuda {
namespace {

class CudaEngine final : public Engine {
 public:
  CudaEngine(const RowSource& source, Reduction* reduction, size_t threads, int device,
             bool allow_fused)
      : device_(device),
        source_(source),
        reduction_(reduction),
        allow_fused_(allow_fused),
        driver_(source, reduction, threads) {}
  CudaEngine(const CudaEngine&) = delete;
  CudaEngine& operator=(const CudaEngine&) = delete;
  ~CudaEngine() override { closing_.emplace(device_); }

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    const DeviceScope scope(device_);
    check_batch(source_, shape, members);
    check_request(shape, request, members);
    evaluator_.evaluate(shape, request, members);
  }

  void evaluate_criterion(const Architecture& shape, const Request& request,
                          std::span<Member> members, const LayerCriterion& criterion) override {
    const DeviceScope scope(device_);
    check_batch(source_, shape, members);
    check_own_request(shape, request, members);
    evaluate_own(driver_, evaluator_, shape, request, members, criterion);
  }

  std::vector<RankedUnit> screen(const Architecture& shape, std::span<const Member> members,
                                 std::span<const double> units, size_t keep) override {
    const DeviceScope scope(device_);
    check_batch(source_, shape, members);
    const CandidateLayout layout = candidate_layout(shape, members.size(), units.size(), keep);
    const Scatter scatter{shape.output().reads(), shape.output().units, layout.per_member};
    Needs needs = driver_.basic_needs(shape);
    needs[kCandidates] = layout.per_member * layout.width;
    needs[kResults] = layout.per_member;
    need_scatter(scatter, needs);
    need_ranking(layout.per_member, needs);

    std::vector<RankedUnit> best(members.size() * keep);
    driver_.for_each_group(needs, members, [&](Context<double>& context, size_t first) {
      const size_t count = context.batch.members;
      const Lines weights = workspace_.matrix(kCandidates, layout.per_member, layout.width);
      const Lines gains = workspace_.matrix(kResults, 1, layout.per_member);
      stream_.upload(weights.data, &units[first * needs[kCandidates]], count * needs[kCandidates]);
      evaluator_.sum_scatter(context, shape, scatter);
      solve_probes(context, scatter, weights, gains);
      stream_.download(best.data() + first * keep,
                       rank_candidates(context, gains.data, layout.per_member, keep, sorting_),
                       count * keep);
      stream_.wait();
    });
    return best;
  }

  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    const DeviceScope scope(device_);
    check_batch(source_, shape, members);
    const PlacedLayer& layer = growing_layer(shape);
    const Scatter scatter{shape.output().reads(), shape.output().units, 0, layer.units};
    Needs needs = driver_.basic_needs(shape);
    needs[kResults] = layer.units;
    need_scatter(scatter, needs);

    std::vector<double> costs(members.size() * layer.units);
    driver_.for_each_group(needs, members, [&](Context<double>& context, size_t first) {
      const Lines results = workspace_.matrix(kResults, 1, layer.units);
      evaluator_.sum_scatter(context, shape, scatter);
      solve_probes(context, scatter, context.batch.weights_of(layer), results);
      stream_.download(costs.data() + first * layer.units, results.data,
                       context.batch.members * layer.units);
      stream_.wait();
    });
    return costs;
  }

  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    const DeviceScope scope(device_);
    check_batch(source_, shape, members);
    const size_t order = moment_order(shape);
    Needs needs = driver_.basic_needs(shape);
    needs[kGathered] = order;
    needs[kSums] = order * order;
    need_cross(needs[kSums], needs);

    std::vector<double> all(members.size() * needs[kSums]);
    driver_.for_each_group(needs, members, [&](Context<double>& context, size_t first) {
      const Lines moments = workspace_.matrix(kSums, order, order);
      const size_t count = context.batch.members * needs[kSums];
      stream_.zero(moments.data, count);
      driver_.for_each_tile(context, [&](size_t /*first_row*/) {
        compute_hidden(context, shape);
        add_moments(context, shape, moments);
      });
      stream_.download(&all[first * needs[kSums]], moments.data, count);
      stream_.wait();
    });
    if (reduction_ != nullptr) reduction_->sum(all);
    return all;
  }

  Cover cover(const CoverRequest& request) override {
    const DeviceScope scope(device_);
    const size_t length = block_length(source_, request);
    const Architecture shape(source_.inputs(), {{source_.targets(), request.activation}});
    const PlacedLayer& layer = shape.output();
    const size_t equation = layer.width + layer.units;
    Needs needs = driver_.basic_needs(shape);
    needs[kCandidates] = length;
    needs[kRowLosses] = needs[kResults] = 1;
    need_cross(1, needs);
    auto* unmarked = unmarked_.reserve<std::uint8_t>(driver_.rows<double>().padded_rows());
    stream_.zero(unmarked, driver_.rows<double>().padded_rows());
    stream_.upload(unmarked, request.unmarked.data(), source_.rows());

    // Each block is a member, whose weights are solved for on the device.
    const Fold no_fold;
    std::vector<Member> blocks(request.blocks, {{}, &no_fold});
    std::vector<double> counts(blocks.size());
    std::vector<double> records(blocks.size() * needs[kRecords]);
    driver_.for_each_group(needs, blocks, [&](Context<double>& context, size_t first) {
      const size_t count = context.batch.members;
      const Lines equations = workspace_.matrix(kCandidates, length / equation, equation);
      const Lines sums = workspace_.matrix(kResults, 1, 1);
      stream_.upload(equations.data, &request.equations[first * length], count * length);
      stream_.zero(sums.data, count);
      solve_blocks(context, equations, layer);
      driver_.for_each_tile(context, [&](size_t row) {
        const Lines matches = workspace_.columns(kRowLosses);
        match_rows(context, layer, unmarked + row, request.tolerance, matches);
        cross(context, context.batch.ones(), matches, sums);
      });
      stream_.download(&counts[first], sums.data, count);
      stream_.download(&records[first * needs[kRecords]], context.batch.records.data,
                       count * needs[kRecords]);
      stream_.wait();
    });

    Cover cover = tally(counts, reduction_);
    const double* end = records.data() + (cover.best + 1) * needs[kRecords];
    cover.units.assign(end - shape.weight_count(), end);
    const Member best{cover.units, &no_fold};
    driver_.for_each_group(needs, {&best, 1}, [&](Context<double>& context, size_t /*first*/) {
      driver_.for_each_tile(context, [&](size_t row) {
        const Lines matches = workspace_.columns(kRowLosses);
        match_rows(context, layer, unmarked + row, request.tolerance, matches);
        const double* fetched = driver_.fetch(matches.data, context.batch.rows);
        cover.matched.insert(cover.matched.end(), fetched, fetched + context.batch.rows);
      });
    });
    cover.matched.resize(source_.rows());
    return cover;
  }

  std::vector<double> forward(const Network& network, size_t layer) override {
    const DeviceScope scope(device_);
    check_forward(source_, network, layer);
    const Architecture& shape = network.shape;
    const PlacedLayer& wanted = shape.layers()[layer];
    std::vector<double> weights = network.weights;
    const Fold no_fold;
    const Member member{weights, &no_fold};
    std::vector<double> states(source_.rows() * wanted.units);
    driver_.for_each_group(
        driver_.basic_needs(shape), {&member, 1}, [&](Context<double>& context, size_t /*first*/) {
          driver_.for_each_tile(context, [&](size_t first_row) {
            for (const PlacedLayer& each : shape.layers().first(layer + 1)) {
              compute_layer(context, each);
            }
            const Lines columns = context.batch.states_of(wanted);
            const double* fetched = driver_.fetch(columns.data, columns.count * columns.stride);
            const size_t end = std::min(source_.rows(), first_row + context.batch.rows);
            for (size_t row = first_row; row < end; ++row) {
              for (size_t unit = 0; unit < wanted.units; ++unit) {
                states[row * wanted.units + unit] =
                    fetched[unit * columns.stride + row - first_row];
              }
            }
          });
        });
    return states;
  }

  bool minimise(const Architecture& shape, const Request& request, std::span<Member> members,
                const SearchPlan& plan) override {
    const DeviceScope scope(device_);
    check_batch(source_, shape, members);
    check_search(shape, request, plan);
    return evaluator_.minimise(shape, request, members, plan);
  }

  void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    const DeviceScope scope(device_);
    check_trainees(source_, members);
    if (precision == Precision::mixed) {
      trainer().advance<float>(members, steps);
    } else {
      trainer().advance<double>(members, steps);
    }
  }

  std::vector<double> outputs(const CurvedNetwork& network, Precision precision) override {
    const DeviceScope scope(device_);
    check_curved(source_, network);
    return precision == Precision::mixed ? trainer().outputs<float>(network)
                                         : trainer().outputs<double>(network);
  }

 private:
  Trainer& trainer() {
    if (trainer_) return *trainer_;
    const DeviceRows<double>& rows = driver_.rows<double>();
    if (!rows.resident()) throw DeviceFault("The GPU has too little free memory for the rows.");
    Batch<double> all;
    rows.select_slot(all);
    const ResidentRows resident{all.data.slice(1, all.data.count - 1), all.parts, source_.rows(),
                                static_cast<unsigned>(source_.inputs()),
                                static_cast<unsigned>(source_.targets())};
    return trainer_.emplace(stream_, resident, rows.present_parts(), !allow_fused_);
  }

  /// First, so that it outlives all that is freed on the device.
  std::optional<DeviceScope> closing_;
  int device_;
  const RowSource& source_;
  Reduction* reduction_;
  bool allow_fused_;
  Driver driver_;
  const Stream& stream_ = driver_.stream();
  const Workspace& workspace_ = driver_.workspace();
  Evaluator evaluator_{driver_, reduction_, allow_fused_};
  std::optional<Trainer> trainer_;
  Buffer unmarked_;
  Buffer sorting_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(size_t threads, size_t gpu, bool allow_fused)
      : threads_(threads), device_(static_cast<int>(gpu % gpu_count())), allow_fused_(allow_fused) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device_), "describing the device");
    description_ = std::string(properties.name) + ", " +
                   std::to_string(properties.totalGlobalMem >> 20U) + " MiB";
  }

  std::string name() const override { return "cuda"; }
  std::string description() const override { return description_; }
  /// The rest is for their copy row by row, and for the members.
  size_t accelerator_bytes() const override {
    const DeviceScope scope(device_);
    return free_device_bytes() / 4 + 1;
  }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    const DeviceScope scope(device_);
    int current = -1;
    check(cudaGetDevice(&current), "choosing a device");
    // The scope keeps quiet about a failure, so ask again for its reason.
    if (current != device_) check(cudaSetDevice(device_), "choosing a device");
    return std::make_unique<CudaEngine>(rows, reduction, threads_, device_, allow_fused_);
  }

 private:
  size_t threads_;
  int device_;
  bool allow_fused_;
  std::string description_;
};

}  // namespace
}  // namespace growmlp::cuda

size_t growmlp::gpu_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  return std::max(count, 1);
}

std::unique_ptr<growmlp::Backend> growmlp::make_cuda_backend(size_t threads, bool allow_fused,
                                                             size_t gpu) {
  return std::make_unique<cuda::CudaBackend>(threads, gpu, allow_fused);
}
