#include <algorithm>

#include "launch.cuh"
#include "products.hpp"

// cuBLAS is column-major, so each of our lines, of whatever kind, is one of its columns.
namespace growmlp::cuda {
namespace {

constexpr double kOne = 1;
constexpr double kZero = 0;

void multiply(const Context& context, cublasOperation_t on_a, const Lines& a,
              cublasOperation_t on_b, const Lines& b, size_t inner, size_t length, size_t count,
              const Lines& c, Output mode) {
  if (inner == 0 || length == 0 || count == 0) return;
  const auto step = [](const Lines& lines) { return static_cast<long long>(lines.member_stride); };
  check(cublasDgemmStridedBatched(context.stream.blas(), on_a, on_b, narrow(length), narrow(count),
                                  narrow(inner), &kOne, a.data, narrow(a.stride), step(a), b.data,
                                  narrow(b.stride), step(b), mode == Output::add ? &kOne : &kZero,
                                  c.data, narrow(c.stride), step(c), narrow(context.batch.members)),
        "multiplying matrices");
}

/// Fills three arrays with the operands of each (member, chunk). No constant stride reaches them.
__global__ void point_at_chunks(Lines left, Lines right, double* partials, size_t chunks,
                                size_t chunk_rows, double** pointers) {
  const size_t chunk = thread_x();
  if (chunk >= chunks) return;
  const size_t member = blockIdx.z;
  const size_t count = gridDim.z * chunks;
  const size_t index = member * chunks + chunk;
  pointers[index] = right.line(member, 0) + chunk * chunk_rows;
  pointers[count + index] = left.line(member, 0) + chunk * chunk_rows;
  pointers[2 * count + index] = partials + index * left.count * right.count;
}

__global__ void add_chunks(const double* partials, size_t chunks, size_t length, size_t size,
                           Lines sums) {
  const size_t entry = thread_x();
  if (entry >= size) return;
  const size_t member = blockIdx.z;
  double& sum = sums.line(member, entry / length)[entry % length];
  double total = sum;
  for (size_t chunk = 0; chunk < chunks; ++chunk) {
    total += partials[(member * chunks + chunk) * size + entry];
  }
  sum = total;
}

}  // namespace

void combine(const Context& context, const Lines& inputs, const Lines& weights,
             const Lines& outputs, Output mode) {
  multiply(context, CUBLAS_OP_N, inputs, CUBLAS_OP_N, weights, inputs.count, context.batch.rows,
           outputs.count, outputs, mode);
}

void combine_transposed(const Context& context, const Lines& inputs, const Lines& weights,
                        const Lines& outputs, Output mode) {
  multiply(context, CUBLAS_OP_N, inputs, CUBLAS_OP_T, weights, inputs.count, context.batch.rows,
           outputs.count, outputs, mode);
}

void need_cross(size_t sums, Needs& needs) {
  needs[kPartials] = std::max(needs[kPartials], sums);
  needs[kPartialPointers] = 3;
}

void cross(const Context& context, const Lines& left, const Lines& right, const Lines& sums) {
  const Batch& batch = context.batch;
  const size_t chunks = batch.rows / batch.chunk_rows;
  const size_t size = left.count * right.count;
  if (chunks == 1 || size == 0) {
    multiply(context, CUBLAS_OP_T, right, CUBLAS_OP_N, left, batch.rows, right.count, left.count,
             sums, Output::add);
    return;
  }
  double* partials = context.workspace.data(kPartials);
  auto** pointers = context.workspace.data<double*>(kPartialPointers);
  const size_t count = batch.members * chunks;
  launch(context.stream, {chunks, 1, batch.members}, point_at_chunks, left, right, partials, chunks,
         batch.chunk_rows, pointers);
  check(cublasDgemmBatched(context.stream.blas(), CUBLAS_OP_T, CUBLAS_OP_N, narrow(right.count),
                           narrow(left.count), narrow(batch.chunk_rows), &kOne, pointers,
                           narrow(right.stride), pointers + count, narrow(left.stride), &kZero,
                           pointers + 2 * count, narrow(right.count), narrow(count)),
        "summing over rows");
  launch(context.stream, {size, 1, batch.members}, add_chunks, partials, chunks, right.count, size,
         sums);
}

}  // namespace growmlp::cuda
