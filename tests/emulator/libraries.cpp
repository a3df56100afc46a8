// The cuBLAS and cuSOLVER calls that the back end makes, with their documented argument rules.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <cmath>

#include "emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct cublasContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};

namespace {

using emulator::require_on_device;

/// A column-major operand, as it is stored.
struct Operand {
  int rows;
  int columns;
  int leading;

  bool valid() const { return rows >= 0 && columns >= 0 && leading >= std::max(1, rows); }
  size_t at(int row, int column) const { return row + static_cast<size_t>(column) * leading; }

  template <class T>
  T* checked(T* values) const {
    if (rows > 0 && columns > 0) {
      require_on_device(values, at(rows, columns - 1) * sizeof(T), "a matrix");
    }
    return values;
  }
};

template <class T>
T* entry(T* const* pointers, int index) {
  require_on_device(pointers + index, sizeof(T*), "an array of pointers");
  return pointers[index];
}

template <class T>
T* aligned(T* matrix) {
  if (reinterpret_cast<std::uintptr_t>(matrix) % 16 != 0)
    throw emulator::Fault("misaligned address");
  return matrix;
}

template <class Work>
bool enqueue_batch(cudaStream_t stream, int count, Work work) {
  const auto each = [=] {
    for (int index = 0; index < count; ++index) work(index);
  };
  return emulator::enqueue_launch(stream, each) == cudaSuccess;
}

/// `operands(index)` gives the three matrices of one product.
template <class Real, class Operands>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m,
                    int n, int k, Real alpha, int lda, int ldb, Real beta, int ldc, int count,
                    Operands operands) {
  const bool plain_a = on_a == CUBLAS_OP_N;
  const bool plain_b = on_b == CUBLAS_OP_N;
  const Operand A{plain_a ? m : k, plain_a ? k : m, lda};
  const Operand B{plain_b ? k : n, plain_b ? n : k, ldb};
  const Operand C{m, n, ldc};
  if (!A.valid() || !B.valid() || !C.valid() || count < 0) return CUBLAS_STATUS_INVALID_VALUE;
  const bool queued = enqueue_batch(handle->stream, count, [=](int index) {
    const auto [a, b, c] = operands(index);
    A.checked(a);
    B.checked(b);
    C.checked(c);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) {
        Real sum = 0;
        for (int l = 0; l < k; ++l) {
          sum += a[plain_a ? A.at(i, l) : A.at(l, i)] * b[plain_b ? B.at(l, j) : B.at(j, l)];
        }
        c[C.at(i, j)] = alpha * sum + (beta == 0 ? 0 : beta * c[C.at(i, j)]);
      }
    }
  });
  return queued ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// Returns the order of the first minor that is not positive. Like cuSOLVER's, it lets NaN pass,
/// leaves a failed factor finite, and spoils the other triangle.
int factorise(const Operand& A, double* a) {
  for (int j = 0; j < A.rows; ++j) {
    for (int i = j; i < A.rows; ++i) {
      double rest = a[A.at(i, j)];
      for (int k = 0; k < j; ++k) rest -= a[A.at(i, k)] * a[A.at(j, k)];
      if (i == j && rest <= 0) return j + 1;
      a[A.at(i, j)] = i == j ? std::sqrt(rest) : rest / a[A.at(j, j)];
      if (i != j) a[A.at(j, i)] = NAN;
    }
  }
  return 0;
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "an unsupported value or parameter was passed"
                                               : "the call failed";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t on_a,
                                         cublasOperation_t on_b, int m, int n, int k,
                                         const double* alpha, const double* a, int lda,
                                         long long stride_a, const double* b, int ldb,
                                         long long stride_b, const double* beta, double* c, int ldc,
                                         long long stride_c, int count) {
  return gemm(handle, on_a, on_b, m, n, k, *alpha, lda, ldb, *beta, ldc, count, [=](int i) {
    return std::tuple(a + i * stride_a, b + i * stride_b, c + i * stride_c);
  });
}

cublasStatus_t cublasDgemmBatched(cublasHandle_t handle, cublasOperation_t on_a,
                                  cublasOperation_t on_b, int m, int n, int k, const double* alpha,
                                  const double* const* a, int lda, const double* const* b, int ldb,
                                  const double* beta, double* const* c, int ldc, int count) {
  return gemm(handle, on_a, on_b, m, n, k, *alpha, lda, ldb, *beta, ldc, count, [=](int i) {
    return std::tuple(aligned(entry(a, i)), aligned(entry(b, i)), aligned(entry(c, i)));
  });
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t on_a,
                                         cublasOperation_t on_b, int m, int n, int k,
                                         const float* alpha, const float* a, int lda,
                                         long long stride_a, const float* b, int ldb,
                                         long long stride_b, const float* beta, float* c, int ldc,
                                         long long stride_c, int count) {
  return gemm(handle, on_a, on_b, m, n, k, *alpha, lda, ldb, *beta, ldc, count, [=](int i) {
    return std::tuple(a + i * stride_a, b + i * stride_b, c + i * stride_c);
  });
}

cublasStatus_t cublasSgemmBatched(cublasHandle_t handle, cublasOperation_t on_a,
                                  cublasOperation_t on_b, int m, int n, int k, const float* alpha,
                                  const float* const* a, int lda, const float* const* b, int ldb,
                                  const float* beta, float* const* c, int ldc, int count) {
  return gemm(handle, on_a, on_b, m, n, k, *alpha, lda, ldb, *beta, ldc, count, [=](int i) {
    return std::tuple(aligned(entry(a, i)), aligned(entry(b, i)), aligned(entry(c, i)));
  });
}

cublasStatus_t cublasDtrsmBatched(cublasHandle_t handle, cublasSideMode_t side,
                                  cublasFillMode_t fill, cublasOperation_t operation,
                                  cublasDiagType_t diagonal, int m, int n, const double* alpha,
                                  const double* const* as, int lda, double* const* bs, int ldb,
                                  int count) {
  if (side != CUBLAS_SIDE_LEFT || fill != CUBLAS_FILL_MODE_LOWER ||
      diagonal != CUBLAS_DIAG_NON_UNIT || *alpha != 1) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const Operand A{m, m, lda};
  const Operand B{m, n, ldb};
  if (!A.valid() || !B.valid() || count < 0) return CUBLAS_STATUS_INVALID_VALUE;
  const bool forward = operation == CUBLAS_OP_N;
  const bool queued = enqueue_batch(handle->stream, count, [=](int index) {
    const double* a = A.checked(entry(as, index));
    double* b = B.checked(entry(bs, index));
    for (int j = 0; j < n; ++j) {
      for (int step = 0; step < m; ++step) {
        const int i = forward ? step : m - 1 - step;
        for (int k = forward ? 0 : i + 1; k < (forward ? i : m); ++k) {
          b[B.at(i, j)] -= a[forward ? A.at(i, k) : A.at(k, i)] * b[B.at(k, j)];
        }
        b[B.at(i, j)] /= a[A.at(i, i)];
      }
    }
  });
  return queued ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrfBatched(cusolverDnHandle_t handle, cublasFillMode_t fill, int n,
                                         double** as, int lda, int* infos, int count) {
  const Operand A{n, n, lda};
  if (fill != CUBLAS_FILL_MODE_LOWER) return CUSOLVER_STATUS_NOT_SUPPORTED;
  if (!A.valid() || count < 1) return CUSOLVER_STATUS_INVALID_VALUE;
  const bool queued = enqueue_batch(handle->stream, count, [=](int index) {
    require_on_device(infos + index, sizeof(int), "the array of failures");
    infos[index] = factorise(A, A.checked(entry(as, index)));
  });
  return queued ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}
// NOLINTEND(readability-identifier-naming)
