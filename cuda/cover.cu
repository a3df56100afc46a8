#include "cover.hpp"
#include "engine/minimum_norm.hpp"
#include "launch.cuh"
#include "layers.hpp"

namespace growmlp::cuda {
namespace {

/// Fills `squares` with the rows' squared lengths, and returns their sum.
__device__ double measure_rows(const Lines& equations, size_t unknowns, double* squares) {
  double sum = 0;
  for (size_t i = threadIdx.x; i < equations.count; i += blockDim.x) {
    const double* row = equations.line(blockIdx.z, i);
    double square = 0;
    for (size_t k = 0; k < unknowns; ++k) square += row[k] * row[k];
    squares[i] = square;
    sum += square;
  }
  return block_sum(sum);
}

/// A block takes one system by the Jacobi method; cuSOLVER's batched one stops at 32 x 32. Rows
/// meet as in a round-robin tournament, so that the pairs of a round can rotate at once.
__global__ void solve_by_rotations(Lines equations, size_t unknowns, Lines units) {
  const size_t member = blockIdx.z;
  double* squares = shared_memory() + kBlockThreads + kPartialSums;
  const double floor = kNoiseRow * kNoiseRow * measure_rows(equations, unknowns, squares);
  const size_t rounds = equations.count + equations.count % 2 - 1;
  for (size_t sweep = 0; sweep < kMostSweeps; ++sweep) {
    double rotations = 0;
    for (size_t round = 0; round < rounds; ++round) {
      for (size_t pair = threadIdx.x; 2 * pair < rounds; pair += blockDim.x) {
        const size_t a = (round + pair) % rounds;
        const size_t b = pair == 0 ? rounds : (round + rounds - pair) % rounds;
        if (b < equations.count &&
            orthogonalise_pair(equations.line(member, a), equations.line(member, b), unknowns,
                               equations.stride, floor)) {
          ++rotations;
        }
      }
      __syncthreads();
    }
    if (block_sum(rotations) == 0) break;
  }

  measure_rows(equations, unknowns, squares);
  double least = 0;
  for (size_t i = 0; i < equations.count; ++i) least = fmax(least, squares[i]);
  least *= kNegligibleSingularValue * kNegligibleSingularValue;
  for (size_t entry = threadIdx.x; entry < units.count * unknowns; entry += blockDim.x) {
    const size_t side = entry / unknowns;
    const size_t k = entry % unknowns;
    double sum = 0;
    for (size_t i = 0; i < equations.count; ++i) {
      const double* row = equations.line(member, i);
      if (squares[i] > least) sum += row[unknowns + side] / squares[i] * row[k];
    }
    units.line(member, side)[k] = sum;
  }
}

__global__ void compare_with_targets(Batch<double> batch, Lines outputs,
                                     const std::uint8_t* unmarked, double tolerance,
                                     Lines matches) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  bool match = unmarked[row] != 0;
  for (size_t c = 0; c < outputs.count && match; ++c) {
    match = fabs(outputs.line(blockIdx.z, c)[row] - batch.target(c, row)) < tolerance;
  }
  matches.line(blockIdx.z, 0)[row] = match ? 1 : 0;
}

}  // namespace

void solve_blocks(const Context<double>& context, const Lines& equations,
                  const PlacedLayer& layer) {
  Extent extent = summing_blocks(1, context.batch.members);
  extent.shared_doubles += equations.count;
  launch(context.stream, extent, solve_by_rotations, equations, layer.width,
         context.batch.weights_of(layer));
}

void match_rows(const Context<double>& context, const PlacedLayer& layer,
                const std::uint8_t* unmarked, double tolerance, const Lines& matches) {
  const Batch<double>& batch = context.batch;
  compute_layer(context, layer);
  launch(context.stream, {batch.rows, 1, batch.members}, compare_with_targets, batch,
         batch.states_of(layer), unmarked, tolerance, matches);
}

}  // namespace growmlp::cuda
