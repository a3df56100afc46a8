#pragma once

#include <cublas_v2.h>

namespace growmlp::cuda {

/// cuBLAS's batched products, by precision.
template <class Real>
struct Blas;
template <>
struct Blas<double> {
  static constexpr auto kStrided = cublasDgemmStridedBatched;
  static constexpr auto kPointed = cublasDgemmBatched;
};
template <>
struct Blas<float> {
  static constexpr auto kStrided = cublasSgemmStridedBatched;
  static constexpr auto kPointed = cublasSgemmBatched;
};

}  // namespace growmlp::cuda
