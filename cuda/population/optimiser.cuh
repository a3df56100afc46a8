// The stages of Adam and SOAP that are not products.
#pragma once

#include "engine/activation.hpp"
#include "population/view.cuh"

namespace growmlp::cuda {

template <class Real>
__device__ void join_averages(Real gradient, Real& mean, Real& square) {
  mean = static_cast<Real>(kMeanMemory) * mean + static_cast<Real>(1 - kMeanMemory) * gradient;
  square = static_cast<Real>(kSquareMemory) * square +
           static_cast<Real>(1 - kSquareMemory) * gradient * gradient;
}

/// Turns Adam's averages into directions, for a group of numbers that share a damping.
template <class Real>
class Directions {
 public:
  __device__ Directions(const View<Real>& view, Real mean_square)
      : mean_gain_(static_cast<Real>(view.plan().mean_gain)),
        square_gain_(static_cast<Real>(view.plan().square_gain)),
        floor_(static_cast<Real>(kLeastSquare) +
               static_cast<Real>(view.task.schedule.damping) * mean_square) {}

  /// A NaN stays a NaN.
  __device__ Real operator()(Real mean, Real square) const {
    constexpr auto kMost = static_cast<Real>(kLongestStep);
    const Real step = mean_gain_ * mean / ScalarMath::sqrt(square_gain_ * (square + floor_));
    return step > kMost ? kMost : step < -kMost ? -kMost : step;
  }

 private:
  Real mean_gain_;
  Real square_gain_;
  Real floor_;
};

template <class Real>
__device__ void scale_gradient(const View<Real>& view, const Stage& stage) {
  const Cells<Real> gradient = view[stage.a];
  const Cells<Real> weights = view[stage.b];
  for_each_index(stage.columns, [&](unsigned column) {
    Real sum = 0;
    for (unsigned unit = 0; unit < stage.rows; ++unit)
      sum += gradient(unit, column) * weights(unit, column);
    view[stage.c](0, column) = column + 1 < stage.columns ? sum : 0;
  });
}

template <class Real>
__device__ void mask_gradient(const View<Real>& view, const Stage& stage) {
  for_each_quad(stage, [&](unsigned row, unsigned column) {
    Quad<Real> gradient = view[stage.a].quad(row, column);
    const Quad<Real> mask = view[stage.b].quad(row, column);
    const Quad<Real> scales = stage.c.exists() ? view[stage.c].quad(0, column) : mask;
    for (unsigned j = 0; j < 4; ++j) gradient[j] = mask[j] != 0 ? gradient[j] * scales[j] : 0;
    view[stage.a].quad(row, column) = gradient;
    if (!view.plan().observes) return;
    Quad<Real> fisher = view[stage.d].quad(row, column);
    for (unsigned j = 0; j < 4; ++j)
      fisher[j] = static_cast<Real>(kScatterMemory) * fisher[j] + gradient[j] * gradient[j];
    view[stage.d].quad(row, column) = fisher;
  });
}

template <class Real>
__device__ void average(const View<Real>& view, const Stage& stage) {
  Real sum = 0;
  for_each_quad(stage, [&](unsigned row, unsigned column) {
    const Quad<Real> gradient = view[stage.a].quad(row, column);
    Quad<Real> mean = view[stage.b].quad(row, column);
    Quad<Real> square = view[stage.c].quad(row, column);
    for (unsigned j = 0; j < 4; ++j) {
      join_averages(gradient[j], mean[j], square[j]);
      sum += column + j < stage.columns ? square[j] : 0;
    }
    view[stage.b].quad(row, column) = mean;
    view[stage.c].quad(row, column) = square;
  });
  sum = block_sum(sum);
  if (threadIdx.x == 0) view[stage.d](0, blockIdx.x) = sum;
}

template <class Real>
__device__ void direct(const View<Real>& view, const Stage& stage) {
  Real sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) sum += view[stage.d](0, block);
  const Directions<Real> direction(view, sum / static_cast<Real>(stage.rows * stage.columns));
  for_each_quad(stage, [&](unsigned row, unsigned column) {
    Quad<Real> mean = view[stage.b].quad(row, column);
    const Quad<Real> square = view[stage.c].quad(row, column);
    for (unsigned j = 0; j < 4; ++j) mean[j] = direction(mean[j], square[j]);
    view[stage.a].quad(row, column) = mean;
  });
}

template <class Real>
__device__ void step_weights(const View<Real>& view, const Stage& stage) {
  const Real rate = stage.a.exists() ? static_cast<Real>(view.plan().rate) : 0;
  const auto decay = static_cast<Real>(view.task.schedule.decay);
  for_each_quad(stage, [&](unsigned row, unsigned column) {
    const Quad<Real> direction = stage.a.exists() ? view[stage.a].quad(row, column) : Quad<Real>{};
    const Quad<Real> mask = view[stage.c].quad(row, column);
    Quad<Real> weights = view[stage.b].quad(row, column);
    for (unsigned j = 0; j < 4; ++j) {
      const Real shrinkage = column + j + 1 < stage.columns ? decay * weights[j] : 0;
      weights[j] = mask[j] != 0 ? weights[j] - rate * (shrinkage + direction[j]) : 0;
    }
    view[stage.b].quad(row, column) = weights;
  });
}

template <class Real>
__device__ void step_scales(const View<Real>& view, const Stage& stage) {
  const auto rate = static_cast<Real>(view.plan().rate * view.task.schedule.scale_rate);
  for_each_index(stage.columns - 1,
                 [&](unsigned j) { view[stage.b](0, j) -= rate * view[stage.a](0, j); });
}

/// c = a times the same row of `factors`, or its only row, if there are any.
template <class Real>
__device__ void multiply_entries(const View<Real>& view, const Stage& stage, Matrix factors,
                                 bool one_row) {
  for_each_quad(stage, [&](unsigned row, unsigned column) {
    Quad<Real> values = view[stage.a].quad(row, column);
    if (factors.exists()) {
      const Quad<Real> by = view[factors].quad(one_row ? 0 : row, column);
      for (unsigned j = 0; j < 4; ++j) values[j] *= by[j];
    }
    view[stage.c].quad(row, column) = values;
  });
}

/// A scatter matrix of zeros becomes the identity, which leaves the basis as it is.
template <class Real>
__device__ void ridge(const View<Real>& view, const Stage& stage) {
  const Cells<Real> scatter = view[stage.a];
  Real trace = 0;
  for (unsigned i = 0; i < stage.rows; ++i) trace += scatter(i, i);
  const bool empty = !(trace > static_cast<Real>(kLeastSquare));
  const Real diagonal = empty ? 1 : static_cast<Real>(kScatterRidge);
  const Real factor = empty ? 0 : 1 / trace;
  for_each_quad(stage, [&](unsigned row, unsigned column) {
    Quad<Real> values = scatter.quad(row, column);
    for (unsigned j = 0; j < 4; ++j)
      values[j] = factor * values[j] + (column + j == row ? diagonal : 0);
    view[stage.c].quad(row, column) = values;
  });
}

template <class Real>
__device__ Real dot_rows(Cells<Real> a, unsigned first, unsigned second, unsigned length) {
  Quad<Real> sums{};
  GROWMLP_KEEP_LOOP
  for (unsigned k = 0; k < length; k += 4) {
    const Quad<Real> x = a.quad(first, k);
    const Quad<Real> y = a.quad(second, k);
    for (unsigned j = 0; j < 4; ++j) sums[j] += k + j < length ? x[j] * y[j] : 0;
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Gram-Schmidt within one block: each finished row is taken out of all later ones at once.
template <class Real>
__device__ void orthonormalise(const View<Real>& view, const Stage& stage) {
  const Cells<Real> a = view[stage.a];
  const unsigned n = stage.rows;
  const auto squared_length = [&](unsigned row) {
    return dot_rows(a, row, row, n) + static_cast<Real>(kLeastSquare);
  };
  for (unsigned done = 0; done + 1 < n; ++done) {
    for (unsigned row = done + 1 + threadIdx.x; row < n; row += blockDim.x) {
      const Real share = dot_rows(a, row, done, n) / squared_length(done);
      GROWMLP_KEEP_LOOP
      for (unsigned k = 0; k < n; k += 4) {
        Quad<Real> own = a.quad(row, k);
        const Quad<Real> finished = a.quad(done, k);
        for (unsigned j = 0; j < 4; ++j) own[j] -= share * finished[j];
        a.quad(row, k) = own;
      }
    }
    __syncthreads();
  }
  for (unsigned row = threadIdx.x; row < n; row += blockDim.x) {
    const Real factor = 1 / ScalarMath::sqrt(squared_length(row));
    for (unsigned k = 0; k < n; ++k) a(row, k) *= factor;
  }
}

}  // namespace growmlp::cuda
