#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "cover.hpp"
#include "cuda_backend.hpp"
#include "driver.hpp"
#include "engine/contract.hpp"
#include "fused.hpp"
#include "loss.hpp"
#include "moments.hpp"
#include "products.hpp"
#include "ranking.hpp"
#include "scatter.hpp"

namespace growmlp::cuda {
namespace {

class CudaEngine final : public Engine {
 public:
  CudaEngine(const RowSource& source, Reduction* reduction, size_t threads, size_t fused_bytes)
      : source_(source),
        reduction_(reduction),
        fused_bytes_(reduction == nullptr ? fused_bytes : 0),
        driver_(source, reduction, threads) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    check_batch(source_, shape, members);
    check_request(shape, request, members);
    if (request.precision == Precision::mixed) {
      evaluate_in<float>(shape, request, members);
    } else {
      evaluate_in<double>(shape, request, members);
    }
  }

  std::vector<Candidate> screen(const Architecture& shape, std::span<const Member> members,
                                std::span<const double> units, size_t keep) override {
    check_batch(source_, shape, members);
    const CandidateLayout layout = candidate_layout(shape, members.size(), units.size(), keep);
    const Scatter scatter{shape.output().reads(), shape.output().units, layout.per_member};
    Needs needs = driver_.basic_needs(shape);
    needs[kCandidates] = layout.per_member * layout.width;
    needs[kResults] = layout.per_member;
    need_scatter(scatter, needs);
    need_ranking(layout.per_member, needs);

    std::vector<Candidate> best(members.size() * keep);
    driver_.for_each_group(needs, members, [&](Context<double>& context, size_t first) {
      const size_t count = context.batch.members;
      const Lines weights = workspace_.matrix(kCandidates, layout.per_member, layout.width);
      const Lines gains = workspace_.matrix(kResults, 1, layout.per_member);
      stream_.upload(weights.data, &units[first * needs[kCandidates]], count * needs[kCandidates]);
      sum_scatter(context, shape, scatter);
      solve_probes(context, scatter, weights, gains);
      stream_.download(best.data() + first * keep,
                       rank_candidates(context, gains.data, layout.per_member, keep), count * keep);
      stream_.wait();
    });
    return best;
  }

  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    check_batch(source_, shape, members);
    const PlacedLayer& layer = growing_layer(shape);
    const Scatter scatter{shape.output().reads(), shape.output().units, 0, layer.units};
    Needs needs = driver_.basic_needs(shape);
    needs[kResults] = layer.units;
    need_scatter(scatter, needs);

    std::vector<double> costs(members.size() * layer.units);
    driver_.for_each_group(needs, members, [&](Context<double>& context, size_t first) {
      const Lines results = workspace_.matrix(kResults, 1, layer.units);
      sum_scatter(context, shape, scatter);
      solve_probes(context, scatter, context.batch.weights_of(layer), results);
      stream_.download(costs.data() + first * layer.units, results.data,
                       context.batch.members * layer.units);
      stream_.wait();
    });
    return costs;
  }

  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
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

 private:
  template <class Real>
  void evaluate_in(const Architecture& shape, const Request& request, std::span<Member> members) {
    const PlacedLayer& output = shape.output();
    const bool solves = request.objective == Objective::criterion;
    // A member's results: two losses, its gradient, each target's criterion, and its read-out.
    const size_t sums =
        2 + (request.gradient ? (solves ? output.offset : shape.weight_count()) : 0);
    const DeviceRows<Real>& rows = driver_.rows<Real>();
    const auto fused = plan_fused(shape, rows.padded_rows(), sizeof(Real),
                                  rows.resident() && request.batches == 1 ? fused_bytes_ : 0);
    Needs needs = driver_.basic_needs(shape);
    needs[kResults] = sums + (solves ? output.units * (1 + output.width) : 0);
    if (fused) {
      needs[kStates] = 0;
    } else {
      needs[kNarrowWeights] = std::is_same_v<Real, float> ? shape.weight_count() : 0;
      need_loss(shape, needs);
      if (solves) need_scatter({output.reads(), output.units}, needs);
    }

    driver_.for_each_group<Real>(needs, members, [&](Context<Real>& context, size_t first) {
      const size_t count = context.batch.members;
      const Lines results = workspace_.matrix(kResults, 1, needs[kResults]);
      if (fused) {
        evaluate_fused(context, *fused, request, results, sums);
      } else {
        evaluate_by_libraries(context, shape, request, results, sums);
      }
      double* fetched = driver_.fetch(results.data, count * results.stride);
      for (size_t k = 0; k < count && reduction_ != nullptr; ++k)
        reduction_->sum({fetched + k * results.stride, sums});
      driver_.on_host_threads(count, results.stride, [&](size_t k) {
        Member& member = members[first + k];
        const double* result = fetched + k * results.stride;
        member.losses = {result[0], result[1], 0};
        std::copy(result + 2, result + sums, member.gradient.begin());
        if (solves) {
          const double* readout = result + sums + output.units;
          member.losses.criterion = std::accumulate(result + sums, readout, 0.0);
          std::copy(readout, result + results.stride, &member.weights[output.offset]);
        }
        finish_member(shape, request, member);
      });
    });
  }

  template <class Real>
  void evaluate_by_libraries(Context<Real>& context, const Architecture& shape,
                             const Request& request, const Lines& results, size_t sums) {
    const bool solves = request.objective == Objective::criterion;
    stream_.zero(results.data, context.batch.members * results.stride);
    narrow_weights(context);
    if (solves) {
      const Scatter scatter{shape.output().reads(), shape.output().units};
      sum_scatter(context, shape, scatter);
      solve_readouts(context, shape.output(), scatter, results.from(sums));
      narrow_weights(context);
    }
    driver_.for_each_tile(
        context,
        [&](size_t /*first_row*/) {
          if (!solves || !driver_.has_one_tile<Real>()) compute_hidden(context, shape);
          add_loss(context, shape, request, results);
        },
        request);
  }

  template <class Real>
  void sum_scatter(Context<Real>& context, const Architecture& shape, const Scatter& scatter) {
    double* sums = workspace_.data(kSums);
    const size_t count = context.batch.members * scatter.size();
    stream_.zero(sums, count);
    driver_.for_each_tile(context, [&](size_t /*first_row*/) {
      compute_hidden(context, shape);
      add_scatter(context, shape, scatter);
    });
    if (reduction_ == nullptr) return;
    double* fetched = driver_.fetch(sums, count);
    reduction_->sum({fetched, count});
    stream_.upload(sums, fetched, count);
    stream_.wait();
  }

  const RowSource& source_;
  Reduction* reduction_;
  /// Zero with a reduction, which must come between the two sums.
  size_t fused_bytes_;
  Driver driver_;
  const Stream& stream_ = driver_.stream();
  const Workspace& workspace_ = driver_.workspace();
  Buffer unmarked_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(size_t threads, size_t gpu, bool allow_fused) : threads_(threads) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
    device_ = static_cast<int>(gpu % static_cast<size_t>(std::max(count, 1)));
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device_), "describing the device");
    fused_bytes_ = allow_fused ? properties.sharedMemPerBlockOptin : 0;
    description_ = std::string(properties.name) + ", " +
                   std::to_string(properties.totalGlobalMem >> 20U) + " MiB";
  }

  std::string name() const override { return "cuda"; }
  std::string description() const override { return description_; }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    check(cudaSetDevice(device_), "choosing a device");
    return std::make_unique<CudaEngine>(rows, reduction, threads_, fused_bytes_);
  }

 private:
  size_t threads_;
  int device_;
  size_t fused_bytes_;
  std::string description_;
};

}  // namespace
}  // namespace growmlp::cuda

std::unique_ptr<growmlp::Backend> growmlp::make_cuda_backend(size_t threads, bool allow_fused,
                                                             size_t gpu) {
  return std::make_unique<cuda::CudaBackend>(threads, gpu, allow_fused);
}
