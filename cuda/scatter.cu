#include <algorithm>

#include "engine/contract.hpp"
#include "launch.cuh"
#include "layers.hpp"
#include "products.hpp"
#include "scatter.hpp"

namespace growmlp::cuda {
namespace {

/// Writes features, candidates (already in place), ones and targets, each times the root of its
/// row's weight, so that one product of the result with itself gives weighted sums.
template <class Real>
__global__ void gather(Batch<Real> batch, Scatter scatter, size_t first_feature,
                       LinesOf<Real> gathered) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  const size_t column = blockIdx.y;
  Real& cell = gathered.line(member, column)[row];
  double value = 1;
  if (column < scatter.features) {
    value = batch.signal(member, first_feature + column, row);
  } else if (column < scatter.columns()) {
    value = cell;
  } else if (column > scatter.columns()) {
    value = batch.coded_target(member, column - scatter.columns() - 1, row);
  }
  cell = batch.trains_on(member, row) ? value * sqrt(batch.row_weight(row)) : 0;
}

template <class Real>
__global__ void add_squares(LinesOf<Real> columns, size_t rows, Lines sums) {
  const Real* column = columns.line(blockIdx.z, blockIdx.y);
  double sum = 0;
  for (size_t row = threadIdx.x; row < rows; row += blockDim.x) sum += column[row] * column[row];
  sum = block_sum(sum);
  if (threadIdx.x == 0) sums.line(blockIdx.z, 0)[blockIdx.y] += sum;
}

/// Each member's matrix T + ridge followed by its right-hand sides, and what the libraries need
/// to find them.
struct Systems {
  Lines columns;
  double** matrices;
  double** sides;
  int* failures;
};

template <class Real>
__global__ void build_systems(Batch<Real> batch, Scatter scatter, Lines sums, Systems systems) {
  const size_t i = thread_x();
  const size_t j = blockIdx.y;
  const size_t member = blockIdx.z;
  if (i == 0 && j == 0) {
    systems.matrices[member] = systems.columns.line(member, 0);
    systems.sides[member] = systems.columns.line(member, scatter.features);
    systems.failures[member] = 0;
  }
  if (i >= scatter.features) return;
  const double to_mean = 1 / batch.field(member, kTrainingWeight);
  const double* totals = sums.line(member, scatter.ones_row());
  const size_t first_probe = scatter.features + scatter.targets;
  double value = 0;
  if (j >= scatter.features && j < first_probe) {
    value = sums.line(member, scatter.target_row(j - scatter.features))[i] * to_mean;
  } else if (j >= first_probe && scatter.drops > 0) {
    value = i + scatter.drops == scatter.features + (j - first_probe) ? 1 : 0;
  } else {
    const size_t column = j < scatter.features ? j : j - scatter.targets;
    value =
        sums.line(member, i)[column] * to_mean - (totals[i] * to_mean) * (totals[column] * to_mean);
    if (column == i) value += batch.field(member, kRidge);
  }
  systems.columns.line(member, j)[i] = value;
}

// A factorisation that meets NaN may report success, but then the NaN reaches the results below.

template <class Real>
__global__ void write_readouts(Batch<Real> batch, Scatter scatter, Lines sums, Systems systems,
                               Lines weights, Lines results) {
  const size_t target = thread_x();
  if (target >= scatter.targets) return;
  const size_t member = blockIdx.z;
  const double to_mean = 1 / batch.field(member, kTrainingWeight);
  const double* A = systems.columns.line(member, scatter.features + target);
  double* unit = weights.line(member, target);
  double* copy = results.line(member, 0) + scatter.targets + target * weights.stride;
  double bias = systems.failures[member] == 0 ? 0 : NAN;
  double criterion = 0;
  for (size_t i = 0; i < scatter.features; ++i) {
    copy[1 + i] = unit[1 + i] = A[i];
    bias -= A[i] * sums.line(member, scatter.ones_row())[i] * to_mean;
    criterion += A[i] * sums.line(member, scatter.target_row(target))[i] * to_mean;
  }
  copy[0] = unit[0] = bias;
  results.line(member, 0)[target] = criterion;
}

__device__ double dot(const double* a, const double* b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

/// The sides hold L^-1 of what they were, so the dot product of two is a' (T + ridge)^-1 b.
__global__ void write_probes(Batch<double> batch, Scatter scatter, Lines sums, Systems systems,
                             Lines units, Lines results) {
  const size_t probe = thread_x();
  if (probe >= units.count) return;
  const size_t member = blockIdx.z;
  const size_t order = scatter.features;
  const size_t column = order + probe;
  const bool is_candidate = scatter.candidates > 0;
  const double to_mean = 1 / batch.field(member, kTrainingWeight);
  const double* side = systems.columns.line(member, order + scatter.targets + probe);
  double explained = 0;
  for (size_t c = 0; c < scatter.targets; ++c) {
    double fit = dot(systems.columns.line(member, order + c), side, order);
    if (is_candidate) fit -= sums.line(member, scatter.target_row(c))[column] * to_mean;
    explained += fit * fit;
  }
  const double known = dot(side, side, order);
  double value = 0;
  if (is_candidate) {
    const double mean = sums.line(member, scatter.ones_row())[column] * to_mean;
    const double square = sums.line(member, scatter.squares_row())[column] * to_mean;
    const double novelty = square - mean * mean + batch.field(member, kRidge) - known;
    value = novelty <= kRepeatedUnit * square ? 0 : explained / novelty;
  } else {
    value = explained / known;
  }
  const double* weights = units.line(member, probe) + 1;
  value -= batch.field(member, kDecay) * dot(weights, weights, units.stride - 1);
  results.line(member, 0)[probe] = systems.failures[member] == 0 ? value : NAN;
}

template <class Real>
Lines sums_of(const Context<Real>& context, const Scatter& scatter) {
  return context.workspace.matrix(kSums, scatter.squares_row() + 1, scatter.columns());
}

template <class Real>
void solve_triangular(const Context<Real>& context, const Scatter& scatter, const Systems& systems,
                      cublasOperation_t operation) {
  if (scatter.features == 0) return;
  const int order = narrow(scatter.features);
  const double one = 1;
  check(cublasDtrsmBatched(context.stream.blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
                           operation, CUBLAS_DIAG_NON_UNIT, order, narrow(scatter.sides()), &one,
                           systems.matrices, order, systems.sides, order,
                           narrow(context.batch.members)),
        "solving for the read-outs");
}

/// Factorises T + ridge = LL', and multiplies the sides by L^-1. potrsBatched would take only one.
template <class Real>
Systems eliminate(const Context<Real>& context, const Scatter& scatter) {
  const size_t members = context.batch.members;
  const size_t order = scatter.features;
  auto** pointers = context.workspace.template data<double*>(kSolverPointers);
  const Systems systems{context.workspace.matrix(kSystem, order + scatter.sides(), order), pointers,
                        pointers + members, reinterpret_cast<int*>(pointers + 2 * members)};
  launch(context.stream, {std::max<size_t>(order, 1), systems.columns.count, members},
         build_systems<Real>, context.batch, scatter, sums_of(context, scatter), systems);
  if (order > 0) {
    check(
        cusolverDnDpotrfBatched(context.stream.solver(), CUBLAS_FILL_MODE_LOWER, narrow(order),
                                systems.matrices, narrow(order), systems.failures, narrow(members)),
        "factorising the scatter matrices");
  }
  solve_triangular(context, scatter, systems, CUBLAS_OP_N);
  return systems;
}

}  // namespace

void need_scatter(const Scatter& scatter, Needs& needs) {
  needs[kGathered] = scatter.columns() + 1 + scatter.targets;
  needs[kSums] = scatter.size();
  needs[kSystem] = (scatter.features + scatter.sides()) * scatter.features;
  needs[kSolverPointers] = 3;
  need_cross(scatter.size(), needs);
}

template <class Real>
void add_scatter(const Context<Real>& context, const Architecture& shape, const Scatter& scatter) {
  const Batch<Real>& batch = context.batch;
  const auto gathered = context.workspace.template columns<Real>(kGathered);
  const auto candidates = gathered.slice(scatter.features, scatter.candidates);
  if (scatter.candidates > 0) {
    // To a candidate, a cascade's units are ordinary inputs.
    PlacedLayer next = shape.hidden().back();
    next.first_signal = next.first_read + next.width - 1;
    next.cascade = false;
    compute_units(
        context, next,
        context.workspace.template matrix<Real>(kCandidates, scatter.candidates, next.width),
        candidates);
  }
  launch(context.stream, {batch.rows, gathered.count, batch.members}, gather<Real>, batch, scatter,
         shape.output().first_read, gathered);
  const Lines sums = sums_of(context, scatter);
  const auto right = gathered.slice(0, scatter.columns());
  if (scatter.candidates == 0) {
    cross(context, gathered, right, sums);
    return;
  }
  cross(context, gathered.slice(0, scatter.features), right, sums);
  cross(context, gathered.slice(scatter.columns(), 1 + scatter.targets), right,
        sums.slice(scatter.ones_row(), 1 + scatter.targets));
  launch(context.stream, summing_blocks(scatter.candidates, batch.members), add_squares<Real>,
         candidates, batch.rows, sums.slice(scatter.squares_row(), 1).from(scatter.features));
}

template <class Real>
void solve_readouts(const Context<Real>& context, const PlacedLayer& output, const Scatter& scatter,
                    const Lines& results) {
  const Batch<Real>& batch = context.batch;
  const Systems systems = eliminate(context, scatter);
  solve_triangular(context, scatter, systems, CUBLAS_OP_T);
  launch(context.stream, {scatter.targets, 1, batch.members}, write_readouts<Real>, batch, scatter,
         sums_of(context, scatter), systems, batch.recorded_weights().rows_of(output), results);
}

void solve_probes(const Context<double>& context, const Scatter& scatter, const Lines& units,
                  const Lines& results) {
  const Systems systems = eliminate(context, scatter);
  launch(context.stream, {units.count, 1, context.batch.members}, write_probes, context.batch,
         scatter, sums_of(context, scatter), systems, units, results);
}

template void add_scatter(const Context<double>&, const Architecture&, const Scatter&);
template void add_scatter(const Context<float>&, const Architecture&, const Scatter&);
template void solve_readouts(const Context<double>&, const PlacedLayer&, const Scatter&,
                             const Lines&);
template void solve_readouts(const Context<float>&, const PlacedLayer&, const Scatter&,
                             const Lines&);

}  // namespace growmlp::cuda
