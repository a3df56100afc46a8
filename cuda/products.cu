#include <algorithm>

#include "blas.hpp"
#include "launch.cuh"
#include "products.hpp"

// cuBLAS is column-major, so each of our lines, of whatever kind, is one of its columns.
namespace growmlp::cuda {
namespace {

template <class Real>
constexpr Real kOne = 1;
template <class Real>
constexpr Real kZero = 0;

template <class Real>
void multiply(const Context<Real>& context, cublasOperation_t on_a, const LinesOf<Real>& a,
              cublasOperation_t on_b, const LinesOf<Real>& b, size_t inner, size_t length,
              size_t count, const LinesOf<Real>& c, Output mode) {
  if (inner == 0 || length == 0 || count == 0) return;
  const auto step = [](const LinesOf<Real>& lines) {
    return static_cast<long long>(lines.member_stride);
  };
  check(Blas<Real>::kStrided(context.stream.blas(), on_a, on_b, narrow(length), narrow(count),
                             narrow(inner), &kOne<Real>, a.data, narrow(a.stride), step(a), b.data,
                             narrow(b.stride), step(b),
                             mode == Output::add ? &kOne<Real> : &kZero<Real>, c.data,
                             narrow(c.stride), step(c), narrow(context.batch.members)),
        "multiplying matrices");
}

/// cuBLAS cannot see pointers that are on the device, and may assume that they are 16-byte aligned.
__host__ __device__ size_t aligned(size_t count) { return (count + 3) / 4 * 4; }

/// Fills three arrays with the operands of each (member, chunk). No constant stride reaches them.
template <class Real>
__global__ void point_at_chunks(LinesOf<Real> left, LinesOf<Real> right, Real* partials,
                                size_t chunks, size_t chunk_rows, Real** pointers) {
  const size_t chunk = thread_x();
  if (chunk >= chunks) return;
  const size_t member = blockIdx.z;
  const size_t count = gridDim.z * chunks;
  const size_t index = member * chunks + chunk;
  pointers[index] = right.line(member, 0) + chunk * chunk_rows;
  pointers[count + index] = left.line(member, 0) + chunk * chunk_rows;
  pointers[2 * count + index] = partials + index * aligned(left.count * right.count);
}

template <class Real>
__global__ void add_chunks(const Real* partials, size_t chunks, size_t length, size_t size,
                           Lines sums) {
  const size_t entry = thread_x();
  if (entry >= size) return;
  const size_t member = blockIdx.z;
  double& sum = sums.line(member, entry / length)[entry % length];
  double total = sum;
  for (size_t chunk = 0; chunk < chunks; ++chunk) {
    total += partials[(member * chunks + chunk) * aligned(size) + entry];
  }
  sum = total;
}

}  // namespace

template <class Real>
void combine(const Context<Real>& context, const LinesOf<Real>& inputs,
             const LinesOf<Real>& weights, const LinesOf<Real>& outputs, Output mode) {
  multiply(context, CUBLAS_OP_N, inputs, CUBLAS_OP_N, weights, inputs.count, context.batch.rows,
           outputs.count, outputs, mode);
}

template <class Real>
void combine_transposed(const Context<Real>& context, const LinesOf<Real>& inputs,
                        const LinesOf<Real>& weights, const LinesOf<Real>& outputs, Output mode) {
  multiply(context, CUBLAS_OP_N, inputs, CUBLAS_OP_T, weights, inputs.count, context.batch.rows,
           outputs.count, outputs, mode);
}

void need_cross(size_t sums, Needs& needs) {
  needs[kPartials] = std::max(needs[kPartials], aligned(sums));
  needs[kPartialPointers] = 3;
}

template <class Real>
void cross(const Context<Real>& context, const LinesOf<Real>& left, const LinesOf<Real>& right,
           const Lines& sums) {
  const Batch<Real>& batch = context.batch;
  const size_t chunks = batch.rows / batch.chunk_rows;
  const size_t size = left.count * right.count;
  if (size == 0) return;
  if constexpr (std::is_same_v<Real, double>) {
    if (chunks == 1) {
      multiply(context, CUBLAS_OP_T, right, CUBLAS_OP_N, left, batch.rows, right.count, left.count,
               sums, Output::add);
      return;
    }
  }
  Real* partials = context.workspace.template data<Real>(kPartials);
  auto** pointers = context.workspace.template data<Real*>(kPartialPointers);
  const size_t count = batch.members * chunks;
  launch(context.stream, {chunks, 1, batch.members}, point_at_chunks<Real>, left, right, partials,
         chunks, batch.chunk_rows, pointers);
  check(
      Blas<Real>::kPointed(context.stream.blas(), CUBLAS_OP_T, CUBLAS_OP_N, narrow(right.count),
                           narrow(left.count), narrow(batch.chunk_rows), &kOne<Real>, pointers,
                           narrow(right.stride), pointers + count, narrow(left.stride),
                           &kZero<Real>, pointers + 2 * count, narrow(right.count), narrow(count)),
      "summing over rows");
  launch(context.stream, {size, 1, batch.members}, add_chunks<Real>, partials, chunks, right.count,
         size, sums);
}

template void combine(const Context<double>&, const LinesOf<double>&, const LinesOf<double>&,
                      const LinesOf<double>&, Output);
template void combine(const Context<float>&, const LinesOf<float>&, const LinesOf<float>&,
                      const LinesOf<float>&, Output);
template void combine_transposed(const Context<double>&, const LinesOf<double>&,
                                 const LinesOf<double>&, const LinesOf<double>&, Output);
template void combine_transposed(const Context<float>&, const LinesOf<float>&,
                                 const LinesOf<float>&, const LinesOf<float>&, Output);
template void cross(const Context<double>&, const LinesOf<double>&, const LinesOf<double>&,
                    const Lines&);
template void cross(const Context<float>&, const LinesOf<float>&, const LinesOf<float>&,
                    const Lines&);

}  // namespace growmlp::cuda
