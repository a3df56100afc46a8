#include <algorithm>

#include "engine/activation.hpp"
#include "fused.hpp"
#include "launch.cuh"
#include "row_loss.cuh"

namespace growmlp::cuda {
namespace {

// These three are estimates.
/// A block does this many multiply-adds in the time that the general path needs to start its
/// kernels.
constexpr size_t kMostWork = 2'000'000;
/// A narrow layer has so few sums that a handful of threads walk all the rows.
constexpr size_t kMostRows = 2048;
/// Leaves room for a second block.
constexpr size_t kMostBytes = 100'000;
/// Also what a float32 sum may span.
constexpr size_t kLongestTile = 256;
constexpr size_t kWarp = 32;

// Offsets in shared memory fit in 32 bits, which a GPU multiplies faster.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)

/// One block's view of its member. Every step ends in a barrier.
template <class Real>
class Block {
 public:
  __device__ Block(const Batch<Real>& batch, const FusedPlan& plan)
      : batch_(batch),
        plan_(plan),
        member_(blockIdx.z),
        stride_(plan.column_stride()),
        scatter_(shared_memory()),
        weights_(reinterpret_cast<Real*>(scatter_ + plan.scatter_size())),
        // In this order, each sum takes its operands from adjacent columns.
        inputs_(weights_ + plan.weight_count()),
        targets_(inputs_ + (1 + plan.inputs) * stride_),
        states_(targets_ + (plan.targets + 1) * stride_),
        outputs_(states_ + plan.units * stride_),
        row_weights_(outputs_ + plan.targets * stride_) {}

  __device__ void start(double* sums, size_t count) {
    const double* recorded = batch_.records.line(member_, 0) + kRecordFields + 2 * plan_.targets;
    each(plan_.weight_count(), [&](unsigned i) { weights_[i] = static_cast<Real>(recorded[i]); });
    each(plan_.scatter_size(), [&](unsigned i) { scatter_[i] = 0; });
    each(count, [&](unsigned i) { sums[i] = 0; });
    __syncthreads();
  }

  /// Loads the tile that starts at row `first`, and computes its states.
  __device__ void load(size_t first) {
    const size_t left = batch_.rows - first;
    rows_ = left < plan_.tile_rows ? static_cast<unsigned>(left) : plan_.tile_rows;
    each(rows_, [&](unsigned r) {
      const size_t row = first + r;
      for (unsigned k = 0; k <= plan_.inputs; ++k)
        inputs_[k * stride_ + r] = batch_.data.line(0, k)[row];
      for (unsigned c = 0; c < plan_.targets; ++c)
        targets_[c * stride_ + r] = batch_.coded_target(member_, c, row);
      ones()[r] = 1;
      const Real weight = batch_.row_weight(row);
      row_weights_[r] = batch_.trains_on(member_, row) ? weight : 0;
      row_weights_[stride_ + r] = weight - row_weights_[r];
    });
    __syncthreads();
    each(plan_.units * rows_, [&](unsigned i) {
      const unsigned unit = i / rows_;
      const unsigned r = i % rows_;
      const Real z =
          combine(weights_ + unit * (1 + plan_.inputs), 1, inputs_ + r, 1 + plan_.inputs);
      states_[unit * stride_ + r] = activate(plan_.activation, z);
    });
    __syncthreads();
  }

  /// The scatter's rows are the targets, ones, then the lower triangle of the units.
  __device__ void add_scatter() {
    cross<true>(targets_, plan_.targets + 1 + plan_.units, states_, plan_.units, plan_.targets + 1,
                scatter_, plan_.scatter_stride());
    __syncthreads();
  }

  /// Leaves the read-out in the weights, and in `results` after each target's criterion.
  __device__ void solve(double* results) {
    centre();
    eliminate();
    const unsigned units = plan_.units;
    each(plan_.targets, [&](unsigned c) {
      double criterion = 0;
      for (unsigned j = 0; j < units; ++j) criterion += side(c)[j] * side(c)[j] * inverse_pivot(j);
      results[c] = criterion;
    });
    __syncthreads();
    for (unsigned j = units; j-- > 1;) {
      const double inverse = inverse_pivot(j);
      each(plan_.targets * j, [&](unsigned i) {
        side(i / j)[i % j] -= unit_row(j)[i % j] * side(i / j)[j] * inverse;
      });
      __syncthreads();
    }
    each(plan_.targets, [&](unsigned c) {
      double* unit = results + plan_.targets + c * (1 + units);
      double bias = 0;
      for (unsigned j = 0; j < units; ++j) {
        const double weight = side(c)[j] * inverse_pivot(j);
        bias -= weight * means()[j];
        unit[1 + j] = weight;
        readout(c)[1 + j] = static_cast<Real>(weight);
      }
      unit[0] = bias;
      readout(c)[0] = static_cast<Real>(bias);
    });
    __syncthreads();
  }

  /// Destroys the tile's targets, weights and states.
  __device__ void add_loss(const Request& request, double* sums) {
    each(rows_, [&](unsigned r) {
      for (unsigned c = 0; c < plan_.targets; ++c)
        outputs_[c * stride_ + r] = combine(readout(c), 1, ones() + r, 1 + plan_.units);
      const Real loss = compare_row(request.objective, outputs_ + r, targets_ + r, plan_.targets,
                                    stride_, row_weights_[r]);
      row_weights_[r] *= loss;
      row_weights_[stride_ + r] *= loss;
    });
    __syncthreads();
    cross<false>(ones(), 1, row_weights_, 2, 1, sums, 0);
    if (request.gradient && request.objective != Objective::criterion) {
      cross<false>(targets_, plan_.targets, ones(), 1 + plan_.units, plan_.targets,
                   sums + 2 + plan_.hidden_weights(), 1 + plan_.units);
    }
    __syncthreads();
    if (!request.gradient || request.frozen_layers > 0) return;
    each(plan_.units * rows_, [&](unsigned i) {
      const unsigned unit = i / rows_;
      const unsigned r = i % rows_;
      Real& state = states_[unit * stride_ + r];
      state = slope(plan_.activation, state) *
              combine(readout(0) + 1 + unit, 1 + plan_.units, targets_ + r, plan_.targets);
    });
    __syncthreads();
    cross<false>(states_, plan_.units, inputs_, 1 + plan_.inputs, plan_.units, sums + 2,
                 1 + plan_.inputs);
    __syncthreads();
  }

 private:
  template <class Body>
  __device__ static void each(unsigned count, const Body& body) {
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) body(i);
  }

  __device__ Real* ones() const { return states_ - stride_; }
  __device__ Real* readout(unsigned target) const {
    return weights_ + plan_.hidden_weights() + target * (1 + plan_.units);
  }
  __device__ double* side(unsigned target) const {
    return scatter_ + target * plan_.scatter_stride();
  }
  __device__ double* means() const { return side(plan_.targets); }
  __device__ double* unit_row(unsigned unit) const { return side(plan_.targets + 1 + unit); }
  __device__ double inverse_pivot(unsigned j) const {
    return unit_row(j)[j] > 0 ? 1 / unit_row(j)[j] : NAN;
  }

  /// Weights that lie `step` apart, times one row of `count` columns.
  __device__ Real combine(const Real* weights, unsigned step, const Real* row,
                          unsigned count) const {
    Real sum = 0;
    for (unsigned k = 0; k < count; ++k) sum += weights[k * step] * row[k * stride_];
    return sum;
  }

  /// sums[i][j] += left[i] . right[j]. After `full_rows`, only a lower triangle is needed.
  template <bool Weighted>
  __device__ void cross(const Real* left, unsigned left_count, const Real* right,
                        unsigned right_count, unsigned full_rows, double* sums,
                        unsigned sum_stride) const {
    const unsigned across = (right_count + 1) / 2;
    each((left_count + 1) / 2 * across, [&](unsigned block) {
      const unsigned i = block / across * 2;
      const unsigned j = block % across * 2;
      if (i >= full_rows && j + full_rows > i + 1) return;
      const bool two_left = i + 1 < left_count;
      const bool two_right = j + 1 < right_count;
      const Real* a = left + i * stride_;
      const Real* b = right + j * stride_;
      const Real* next_a = two_left ? a + stride_ : a;
      const Real* next_b = two_right ? b + stride_ : b;
      Real products[4] = {};
      for (unsigned r = 0; r < rows_; ++r) {
        const Real first = Weighted ? a[r] * row_weights_[r] : a[r];
        const Real second = Weighted ? next_a[r] * row_weights_[r] : next_a[r];
        products[0] += first * b[r];
        products[1] += first * next_b[r];
        products[2] += second * b[r];
        products[3] += second * next_b[r];
      }
      double* sum = sums + i * sum_stride + j;
      sum[0] += products[0];
      if (two_right) sum[1] += products[1];
      if (two_left) sum[sum_stride] += products[2];
      if (two_left && two_right) sum[sum_stride + 1] += products[3];
    });
  }

  /// Turns the sums into C, the means, and T + ridge.
  __device__ void centre() {
    const double to_mean = 1 / batch_.field(member_, kTrainingWeight);
    const double ridge = batch_.field(member_, kRidge);
    each(plan_.scatter_size(), [&](unsigned i) { scatter_[i] *= to_mean; });
    __syncthreads();
    each(plan_.units * plan_.units, [&](unsigned entry) {
      const unsigned i = entry / plan_.units;
      const unsigned j = entry % plan_.units;
      if (j <= i) unit_row(i)[j] += (i == j ? ridge : 0) - means()[i] * means()[j];
    });
    __syncthreads();
  }

  /// Cholesky's elimination without square roots, with the targets as further rows. A step reads
  /// only its own column, and writes only later ones.
  __device__ void eliminate() {
    for (unsigned j = 0; j + 1 < plan_.units; ++j) {
      const double inverse = inverse_pivot(j);
      const unsigned later = plan_.units - 1 - j;
      each((later + plan_.targets) * later, [&](unsigned entry) {
        const unsigned line = entry / later;
        const unsigned column = j + 1 + entry % later;
        double* row = line < later ? unit_row(j + 1 + line) : side(line - later);
        if (column <= j + 1 + line) row[column] -= row[j] * unit_row(column)[j] * inverse;
      });
      __syncthreads();
    }
  }

  const Batch<Real>& batch_;
  const FusedPlan& plan_;
  size_t member_;
  unsigned stride_;
  unsigned rows_ = 0;
  double* scatter_;
  Real* weights_;
  /// Ones, then the inputs.
  Real* inputs_;
  /// The targets, then ones.
  Real* targets_;
  Real* states_;
  Real* outputs_;
  /// Where a row is trained on, then where it is held out.
  Real* row_weights_;
};
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

template <class Real>
__global__ void evaluate_in_block(Batch<Real> batch, FusedPlan plan, Request request, Lines results,
                                  size_t sum_count) {
  double* sums = results.line(blockIdx.z, 0);
  Block<Real> block(batch, plan);
  block.start(sums, sum_count);
  const bool solves = request.objective == Objective::criterion;
  if (solves) {
    for (size_t first = 0; first < batch.rows; first += plan.tile_rows) {
      block.load(first);
      block.add_scatter();
    }
    block.solve(sums + sum_count);
  }
  for (size_t first = 0; first < batch.rows; first += plan.tile_rows) {
    if (!solves || batch.rows > plan.tile_rows) block.load(first);
    block.add_loss(request, sums);
  }
}

}  // namespace

std::optional<FusedPlan> plan_fused(const Architecture& shape, size_t rows, size_t real_bytes,
                                    size_t most_bytes) {
  if (shape.hidden().size() != 1) return std::nullopt;
  const PlacedLayer& layer = shape.hidden()[0];
  const PlacedLayer& output = shape.output();
  constexpr size_t kActivationWork = 20;
  const size_t work = rows * layer.units *
                      (layer.units / 2 + 2 * shape.inputs() + 3 * output.units + kActivationWork);
  if (layer.cascade || layer.activation == Activation::radial || !only_rises(layer.activation) ||
      layer.units == 0 || output.shortcuts || output.activation != Activation::linear ||
      work > kMostWork || rows > kMostRows) {
    return std::nullopt;
  }
  FusedPlan plan{layer.activation,
                 static_cast<unsigned>(shape.inputs()),
                 static_cast<unsigned>(layer.units),
                 static_cast<unsigned>(output.units),
                 0,
                 0};
  for (size_t tile = std::min(rows, kLongestTile); tile >= kWarp; tile -= kWarp) {
    plan.tile_rows = tile;
    const size_t reals = plan.weight_count() + size_t{plan.columns()} * plan.column_stride();
    plan.shared_bytes =
        (plan.scatter_size() + divide_up(reals * real_bytes, sizeof(double))) * sizeof(double);
    if (plan.shared_bytes <= std::min(most_bytes, kMostBytes)) return plan;
  }
  return std::nullopt;
}

template <class Real>
void evaluate_fused(const Context<Real>& context, const FusedPlan& plan, const Request& request,
                    const Lines& results, size_t sums) {
  // A thread takes a row, or a 2 x 2 block of the scatter.
  const unsigned threads = plan.units > 16 || plan.tile_rows > 128 ? 256 : 128;
  launch(context.stream,
         {threads, 1, context.batch.members, plan.shared_bytes / sizeof(double), threads},
         evaluate_in_block<Real>, context.batch, plan, request, results, sums);
}

template void evaluate_fused(const Context<double>&, const FusedPlan&, const Request&, const Lines&,
                             size_t);
template void evaluate_fused(const Context<float>&, const FusedPlan&, const Request&, const Lines&,
                             size_t);

}  // namespace growmlp::cuda
