#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "base/contract.hpp"
#include "cover.hpp"
#include "cuda_backend.hpp"
#include "layers.hpp"
#include "loss.hpp"
#include "products.hpp"
#include "ranking.hpp"
#include "resident_rows.hpp"
#include "scatter.hpp"

namespace growmlp::cuda {
namespace {

class CudaEngine final : public Engine {
 public:
  CudaEngine(const RowSource& source, Reduction* reduction)
      : source_(source), reduction_(reduction), rows_(stream_, source) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    check_batch(source_, shape, members);
    check_request(shape, request, members);
    const PlacedLayer& output = shape.output();
    const bool solves = request.objective == Objective::criterion;
    const Scatter scatter{output.reads(), output.units};
    // A member's results: two losses, its gradient, each target's criterion, and its read-out.
    const size_t sums =
        2 + (request.gradient ? (solves ? output.offset : shape.weight_count()) : 0);
    Needs needs = basic_needs(shape);
    needs[kResults] = sums + (solves ? output.units * (1 + output.width) : 0);
    need_loss(shape, needs);
    if (solves) need_scatter(scatter, needs);

    for_each_group(needs, members, [&](Context& context, size_t first) {
      const size_t count = context.batch.members;
      const Lines results = workspace_.matrix(kResults, 1, needs[kResults]);
      stream_.zero(results.data, count * results.stride);
      if (solves) {
        sum_scatter(context, shape, scatter);
        solve_readouts(context, output, scatter, results.from(sums));
      }
      for_each_tile(context, [&](size_t /*first_row*/) {
        if (!solves || plan_.rows < rows_.padded_rows()) compute_hidden(context, shape);
        add_loss(context, shape, request, results);
      });
      double* result = fetch(results.data, count * results.stride);
      for (Member& member : members.subspan(first, count)) {
        if (reduction_ != nullptr) reduction_->sum({result, sums});
        member.losses = {result[0], result[1], 0};
        std::copy(result + 2, result + sums, member.gradient.begin());
        if (solves) {
          double* readout = result + sums + output.units;
          member.losses.criterion = std::accumulate(result + sums, readout, 0.0);
          std::copy(readout, result + results.stride, &member.weights[output.offset]);
        }
        finish_member(shape, request, member);
        result += results.stride;
      }
    });
  }

  std::vector<Candidate> screen(const Architecture& shape, std::span<const Member> members,
                                std::span<const double> units, size_t keep) override {
    check_batch(source_, shape, members);
    const CandidateLayout layout = candidate_layout(shape, members.size(), units.size(), keep);
    const Scatter scatter{shape.output().reads(), shape.output().units, layout.per_member};
    Needs needs = basic_needs(shape);
    needs[kCandidates] = layout.per_member * layout.width;
    needs[kResults] = layout.per_member;
    need_scatter(scatter, needs);
    need_ranking(layout.per_member, needs);

    std::vector<Candidate> best(members.size() * keep);
    for_each_group(needs, members, [&](Context& context, size_t first) {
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
    Needs needs = basic_needs(shape);
    needs[kResults] = layer.units;
    need_scatter(scatter, needs);

    std::vector<double> costs(members.size() * layer.units);
    for_each_group(needs, members, [&](Context& context, size_t first) {
      const Lines results = workspace_.matrix(kResults, 1, layer.units);
      sum_scatter(context, shape, scatter);
      solve_probes(context, scatter, context.batch.weights_of(layer), results);
      stream_.download(costs.data() + first * layer.units, results.data,
                       context.batch.members * layer.units);
      stream_.wait();
    });
    return costs;
  }

  Cover cover(const CoverRequest& request) override {
    const size_t length = block_length(source_, request);
    const Architecture shape(source_.inputs(), {{source_.targets(), request.activation}});
    const PlacedLayer& layer = shape.output();
    const size_t equation = layer.width + layer.units;
    Needs needs = basic_needs(shape);
    needs[kCandidates] = length;
    needs[kRowLosses] = needs[kResults] = 1;
    need_cross(1, needs);
    auto* unmarked = unmarked_.reserve<std::uint8_t>(rows_.padded_rows());
    stream_.zero(unmarked, rows_.padded_rows());
    stream_.upload(unmarked, request.unmarked.data(), source_.rows());

    // Each block is a member, whose weights are solved for on the device.
    const Fold no_fold;
    std::vector<Member> blocks(request.blocks, {{}, &no_fold});
    std::vector<double> counts(blocks.size());
    std::vector<double> records(blocks.size() * needs[kRecords]);
    for_each_group(needs, blocks, [&](Context& context, size_t first) {
      const size_t count = context.batch.members;
      const Lines equations = workspace_.matrix(kCandidates, length / equation, equation);
      const Lines sums = workspace_.matrix(kResults, 1, 1);
      stream_.upload(equations.data, &request.equations[first * length], count * length);
      stream_.zero(sums.data, count);
      solve_blocks(context, equations, layer);
      for_each_tile(context, [&](size_t row) {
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
    for_each_group(needs, {&best, 1}, [&](Context& context, size_t /*first*/) {
      for_each_tile(context, [&](size_t row) {
        const Lines matches = workspace_.columns(kRowLosses);
        match_rows(context, layer, unmarked + row, request.tolerance, matches);
        const double* fetched = fetch(matches.data, context.batch.rows);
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
    for_each_group(basic_needs(shape), {&member, 1}, [&](Context& context, size_t /*first*/) {
      for_each_tile(context, [&](size_t first_row) {
        for (const PlacedLayer& each : shape.layers().first(layer + 1)) {
          compute_layer(context, each);
        }
        const Lines columns = context.batch.states_of(wanted);
        const double* fetched = fetch(columns.data, columns.count * columns.stride);
        const size_t end = std::min(source_.rows(), first_row + context.batch.rows);
        for (size_t row = first_row; row < end; ++row) {
          for (size_t unit = 0; unit < wanted.units; ++unit) {
            states[row * wanted.units + unit] = fetched[unit * columns.stride + row - first_row];
          }
        }
      });
    });
    return states;
  }

 private:
  Needs basic_needs(const Architecture& shape) const {
    Needs needs{};
    needs[kStates] = shape.signal_count() - shape.inputs();
    needs[kRecords] = kRecordFields + 2 * source_.targets() + shape.weight_count();
    return needs;
  }

  /// Uploads as many members as fit, and calls body(context, first member), which ends in a wait.
  template <class Body>
  void for_each_group(const Needs& needs, std::span<const Member> members, const Body& body) {
    plan_ = workspace_.prepare(needs, members.size(), rows_.padded_rows(), rows_.chunk_rows());
    Context context{stream_, workspace_, {}};
    Batch& batch = context.batch;
    batch.inputs = source_.inputs();
    batch.targets = source_.targets();
    batch.records = workspace_.matrix(kRecords, 1, needs[kRecords]);
    batch.states = workspace_.columns(kStates);
    batch.deltas = workspace_.columns(kDeltas);
    double* staged = outbound_.reserve(plan_.members * needs[kRecords]);
    for (size_t first = 0; first < members.size(); first += plan_.members) {
      batch.members = std::min(plan_.members, members.size() - first);
      for (size_t k = 0; k < batch.members; ++k) {
        write_record(members[first + k], staged + k * needs[kRecords]);
      }
      stream_.upload(batch.records.data, staged, batch.members * needs[kRecords]);
      body(context, first);
    }
  }

  void write_record(const Member& member, double* record) const {
    record[kRidge] = member.penalties.ridge;
    record[kDecay] = member.penalties.decay;
    record[kTrainingWeight] = member.fold->training_weight;
    record[kTrainingParts] = member.fold->training_parts;
    std::ranges::copy(member.fold->offsets, record + kRecordFields);
    std::ranges::copy(member.fold->scales, record + kRecordFields + source_.targets());
    std::ranges::copy(member.weights, record + kRecordFields + 2 * source_.targets());
  }

  template <class Body>
  void for_each_tile(Context& context, const Body& body) {
    for (size_t first = 0; first < rows_.padded_rows(); first += plan_.rows) {
      rows_.select(first, std::min(plan_.rows, rows_.padded_rows() - first), context.batch);
      body(first);
    }
  }

  void sum_scatter(Context& context, const Architecture& shape, const Scatter& scatter) {
    double* sums = workspace_.data(kSums);
    const size_t count = context.batch.members * scatter.size();
    stream_.zero(sums, count);
    for_each_tile(context, [&](size_t /*first_row*/) {
      compute_hidden(context, shape);
      add_scatter(context, shape, scatter);
    });
    if (reduction_ == nullptr) return;
    double* fetched = fetch(sums, count);
    reduction_->sum({fetched, count});
    stream_.upload(sums, fetched, count);
    stream_.wait();
  }

  /// Waits for the device, and returns a copy that lasts until the next.
  double* fetch(const double* device, size_t count) {
    double* host = inbound_.reserve(count);
    stream_.download(host, device, count);
    stream_.wait();
    return host;
  }

  const RowSource& source_;
  Reduction* reduction_;
  Stream stream_;
  ResidentRows rows_;
  Workspace workspace_;
  Plan plan_{};
  Buffer unmarked_;
  Buffer outbound_{Place::pinned_host};
  Buffer inbound_{Place::pinned_host};
};

class CudaBackend final : public Backend {
 public:
  CudaBackend() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
    int device = 0;
    check(cudaGetDevice(&device), "choosing a device");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "describing the device");
    description_ = std::string(properties.name) + ", " +
                   std::to_string(properties.totalGlobalMem >> 20U) + " MiB";
  }

  std::string name() const override { return "cuda"; }
  std::string description() const override { return description_; }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<CudaEngine>(rows, reduction);
  }

 private:
  std::string description_;
};

}  // namespace
}  // namespace growmlp::cuda

std::unique_ptr<growmlp::Backend> growmlp::make_cuda_backend() {
  return std::make_unique<cuda::CudaBackend>();
}
