// Gram-Schmidt, with a block for each basis. Bases of all sizes share the launch, which cuSOLVER's
// batches would not allow.
#include <algorithm>

#include "population/kernels.hpp"
#include "population/view.cuh"

namespace growmlp::cuda {
namespace {

/// The threads that share a row.
constexpr unsigned kRowThreads = 4;
constexpr unsigned kMostBasisThreads = 512;

/// An odd number of fours puts neighbouring rows in different banks of shared memory.
GROWMLP_ANYWHERE unsigned basis_stride(unsigned n) { return 4 * ((n + 3) / 4 | 1U); }

/// Each finished row is taken out of all later ones at once. `a` is where they are worked on.
template <class Real>
__device__ void orthonormalise(const View<Real>& view, const Job& job, Cells<Real> a) {
  const unsigned n = job.product.rows;
  const Cells<Real> dots{reinterpret_cast<Real*>(shared_memory()), kRowThreads};
  const unsigned lane = threadIdx.x % kRowThreads;
  const auto for_rows_from = [&](unsigned first, const auto& body) {
    GROWMLP_KEEP_LOOP
    for (unsigned row = first + threadIdx.x / kRowThreads; row < n; row += blockDim.x / kRowThreads)
      body(row);
  };
  const auto dot = [&](unsigned row) {
    const Quad<Real> parts = dots.quad(row, 0);
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
  };
  Real trace = 0;
  for (unsigned i = 0; i < n; ++i) trace += view[job.product.b](i, i);
  // A scatter matrix of zeros leaves the basis as it is.
  const bool empty = !(trace > static_cast<Real>(kLeastSquare));
  const Real ridge = empty ? 1 : static_cast<Real>(kScatterRidge);
  const Real factor = empty ? 0 : 1 / trace;
  for_rows_from(0, [&](unsigned row) {
    for (unsigned k = 4 * lane; k < n; k += 4 * kRowThreads) {
      Quad<Real> own = view[job.result].quad(row, k);
      const Quad<Real> old = view[job.product.a].quad(row, k);
      for (unsigned j = 0; j < 4; ++j) own[j] = k + j < n ? factor * own[j] + ridge * old[j] : 0;
      a.quad(row, k) = own;
    }
  });
  for (unsigned done = 0; done < n; ++done) {
    __syncthreads();
    for_rows_from(done, [&](unsigned row) {
      Real sum = 0;
      for (unsigned k = 4 * lane; k < n; k += 4 * kRowThreads) {
        const Quad<Real> own = a.quad(row, k);
        const Quad<Real> finished = a.quad(done, k);
        for (unsigned j = 0; j < 4; ++j) sum += own[j] * finished[j];
      }
      dots(row, lane) = sum;
    });
    __syncthreads();
    for_rows_from(done + 1, [&](unsigned row) {
      const Real share = dot(row) / (dot(done) + static_cast<Real>(kLeastSquare));
      for (unsigned k = 4 * lane; k < n; k += 4 * kRowThreads) {
        Quad<Real> own = a.quad(row, k);
        const Quad<Real> finished = a.quad(done, k);
        for (unsigned j = 0; j < 4; ++j) own[j] -= share * finished[j];
        a.quad(row, k) = own;
      }
    });
  }
  // Each row's last product was with itself.
  for_rows_from(0, [&](unsigned row) {
    const Real scale = 1 / ScalarMath::sqrt(dot(row) + static_cast<Real>(kLeastSquare));
    for (unsigned k = 4 * lane; k < n; k += 4 * kRowThreads) {
      Quad<Real> own = a.quad(row, k);
      for (unsigned j = 0; j < 4; ++j) own[j] *= scale;
      view[job.result].quad(row, k) = own;
    }
  });
}

template <class Real>
__global__ void __launch_bounds__(kMostBasisThreads, 1)
    turn_bases(Launch<Real> launch, unsigned slots) {
  const View<Real> view(launch);
  const Job& job = *in_global_memory(view.own.job);
  if (!is_due(launch.phase, view.plan(), launch.power_iteration)) return;
  const unsigned n = job.product.rows;
  const Cells<Real> dots{reinterpret_cast<Real*>(shared_memory()), kRowThreads};
  // Two calls, so that the compiler knows each one's kind of memory.
  if (n * (kRowThreads + basis_stride(n)) <= slots) {
    orthonormalise<Real>(view, job, {&dots(n, 0), basis_stride(n)});
  } else {
    orthonormalise(view, job, view[job.result]);
  }
}

}  // namespace

template <class Real>
void run_bases(const Stream& stream, const Launch<Real>& what, size_t blocks, unsigned longest) {
  constexpr size_t kWarp = 32;
  const size_t slots = std::min(size_t{longest} * (kRowThreads + basis_stride(longest)),
                                stream.shared_bytes() / sizeof(Real));
  const auto threads = static_cast<unsigned>(
      std::min<size_t>(divide_up(size_t{longest} * kRowThreads, kWarp) * kWarp, kMostBasisThreads));
  launch(stream, {blocks * threads, 1, 1, doubles_for<Real>(slots), threads}, turn_bases<Real>,
         what, narrow(slots));
}

template void run_bases(const Stream&, const Launch<double>&, size_t, unsigned);
template void run_bases(const Stream&, const Launch<float>&, size_t, unsigned);

}  // namespace growmlp::cuda
