// The host walks a wide member's stages, so that the whole device works on each.
#include "blas.hpp"
#include "population/kernels.hpp"
#include "population/product.cuh"

namespace growmlp::cuda {
namespace {

/// Rounding leaves one pass of Cholesky QR short by the square of the condition number.
constexpr size_t kCholeskyPasses = 2;

/// For each member, in float64 and column-major: its basis A and then A A', and what the libraries
/// need to find them.
struct Bases {
  Lines matrices;
  double** rows;
  double** products;
  int* failures;
};

template <class Real>
__global__ void widen_basis(LinesOf<Real> basis, Bases bases) {
  const size_t row = thread_x();
  const size_t member = blockIdx.z;
  if (row >= basis.count) return;
  bases.matrices.line(member, blockIdx.y)[row] = basis.line(member, row)[blockIdx.y];
  if (row > 0 || blockIdx.y > 0) return;
  bases.rows[member] = bases.matrices.line(member, 0);
  bases.products[member] = bases.matrices.line(member, basis.count);
}

/// A member whose factorisation failed gets NaN, and so retires.
template <class Real>
__global__ void narrow_basis(Bases bases, LinesOf<Real> basis) {
  const size_t row = thread_x();
  const size_t member = blockIdx.z;
  if (row >= basis.count) return;
  double value = bases.matrices.line(member, blockIdx.y)[row];
  for (size_t pass = 0; pass < kCholeskyPasses; ++pass)
    value = bases.failures[pass * gridDim.z + member] == 0 ? value : NAN;
  basis.line(member, row)[blockIdx.y] = static_cast<Real>(value);
}

template <class Real>
class WideGroup {
 public:
  WideGroup(const Stream& stream, const Round<Real>& round, std::span<const Task<Real>> tasks,
            Buffer& systems)
      : stream_(stream), round_(round), tasks_(tasks), systems_(systems) {}

  void run(std::span<const Stage> stages, unsigned step) const {
    const StepPlan plan =
        plan_step(tasks_[0].schedule, tasks_[0].steps_taken + round_.first_step + step);
    for (size_t next = 0; next < stages.size();) {
      const Stage& stage = stages[next++];
      switch (stage.operation) {
        case Operation::if_observing:
        case Operation::if_turning: next += stage.skips(plan); break;
        case Operation::product: multiply(stage, CUBLAS_OP_N, CUBLAS_OP_N); break;
        case Operation::product_of_transposed: multiply(stage, CUBLAS_OP_T, CUBLAS_OP_N); break;
        case Operation::product_with_transposed: multiply(stage, CUBLAS_OP_N, CUBLAS_OP_T); break;
        case Operation::orthonormalise: orthonormalise(lines_of(stage.a, stage.rows)); break;
        default: run_stage(stream_, round_, tasks_.size(), stage, step);
      }
    }
  }

 private:
  LinesOf<Real> lines_of(Matrix matrix, size_t rows = 0) const {
    const auto start = matrix.offset >= Matrix::kState ? &Task<Real>::state : &Task<Real>::scratch;
    const size_t gap = tasks_.size() > 1 ? tasks_[1].*start - tasks_[0].*start : 0;
    return {tasks_[0].*start + matrix.offset % Matrix::kState, rows, matrix.stride, gap};
  }

  /// cuBLAS is column-major, so it forms c' = b' a'.
  void multiply(const Stage& stage, cublasOperation_t on_a, cublasOperation_t on_b) const {
    const LinesOf<Real> a = lines_of(stage.a);
    const LinesOf<Real> b = lines_of(stage.b);
    const LinesOf<Real> c = lines_of(stage.c);
    const Real one = 1;
    const auto kept = static_cast<Real>(kept_share(stage.finish));
    check(
        Blas<Real>::kStrided(stream_.blas(), on_b, on_a, narrow(stage.columns), narrow(stage.rows),
                             narrow(stage.inner), &one, b.data, narrow(b.stride), b.member_stride,
                             a.data, narrow(a.stride), a.member_stride, &kept, c.data,
                             narrow(c.stride), c.member_stride, narrow(tasks_.size())),
        "multiplying matrices");
  }

  /// A becomes L^-1 A, for the Cholesky factor L of A A', as Gram-Schmidt would leave it.
  void orthonormalise(const LinesOf<Real>& basis) const {
    const size_t members = tasks_.size();
    const size_t size = basis.count * basis.count;
    // Room for the longest basis, so that the memory never moves under work that is queued.
    double* matrices =
        systems_.reserve(members * (2 * kLongestBasis * kLongestBasis + 2 + kCholeskyPasses));
    auto** pointers = reinterpret_cast<double**>(matrices + members * 2 * size);
    const Bases bases{{matrices, 2 * basis.count, basis.count, 2 * size},
                      pointers,
                      pointers + members,
                      reinterpret_cast<int*>(pointers + 2 * members)};
    const Extent entries{basis.count, basis.count, members};
    const int n = narrow(basis.count);
    const auto gap = static_cast<long long>(bases.matrices.member_stride);
    const double one = 1;
    const double zero = 0;
    launch(stream_, entries, widen_basis<Real>, basis, bases);
    for (size_t pass = 0; pass < kCholeskyPasses; ++pass) {
      check(cublasDgemmStridedBatched(stream_.blas(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one,
                                      matrices, n, gap, matrices, n, gap, &zero, matrices + size, n,
                                      gap, narrow(members)),
            "multiplying the bases");
      check(cusolverDnDpotrfBatched(stream_.solver(), CUBLAS_FILL_MODE_LOWER, n, bases.products, n,
                                    bases.failures + pass * members, narrow(members)),
            "factorising the bases");
      check(cublasDtrsmBatched(stream_.blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
                               CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, n, &one, bases.products, n,
                               bases.rows, n, narrow(members)),
            "orthonormalising the bases");
    }
    launch(stream_, entries, narrow_basis<Real>, bases, basis);
  }

  const Stream& stream_;
  const Round<Real>& round_;
  std::span<const Task<Real>> tasks_;
  Buffer& systems_;
};

}  // namespace

template <class Real>
void run_wide(const Stream& stream, const Round<Real>& round, std::span<const Task<Real>> tasks,
              std::span<const Stage> stages, Buffer& systems) {
  const unsigned steps = round.steps_of(tasks[0]);
  if (steps == 0) return;
  const WideGroup<Real> group(stream, round, tasks, systems);
  const Sections& ends = tasks[0].ends;
  group.run(stages.first(ends.opening), 0);
  for (unsigned step = 0; step < steps; ++step)
    group.run(stages.first(ends.step).subspan(ends.opening), step);
  group.run(stages.subspan(ends.step), 0);
}

template void run_wide(const Stream&, const Round<double>&, std::span<const Task<double>>,
                       std::span<const Stage>, Buffer&);
template void run_wide(const Stream&, const Round<float>&, std::span<const Task<float>>,
                       std::span<const Stage>, Buffer&);

}  // namespace growmlp::cuda
