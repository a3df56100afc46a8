// Matrix products within a block. A thread keeps a 4 x 4 tile of the result in registers.
#pragma once

#include "engine/activation.hpp"
#include "population/view.cuh"

namespace growmlp::cuda {

/// What `c` keeps of itself as a product is added.
GROWMLP_ANYWHERE double kept_share(Finish finish) {
  return finish == Finish::add ? 1 : finish == Finish::observe ? kScatterMemory : 0;
}

template <class Real>
__device__ void finish_quad(const Stage& stage, Quad<Real> sums, Quad<Real>& result) {
  if (stage.finish == Finish::activate) {
    for (Real& sum : sums.values) sum = activate(stage.activation, sum);
  } else if (stage.finish != Finish::store) {
    const Quad<Real> old = result;
    const auto kept = static_cast<Real>(kept_share(stage.finish));
    for (unsigned j = 0; j < 4; ++j) {
      sums[j] = stage.finish == Finish::times_slope ? sums[j] * slope_from(stage.activation, old[j])
                                                    : sums[j] + kept * old[j];
    }
  }
  result = sums;
}

/// Four lines of an operand, `gap` apart, along which a sum runs. They are rows, or else columns.
template <class Real, bool AreRows>
struct Strip {
  Cells<Real> cells;
  unsigned first;
  unsigned gap;
  Quad<Real> quads[4];

  /// Four terms of each line, from `term` on.
  __device__ void load(unsigned term) {
    for (unsigned n = 0; n < 4; ++n)
      quads[n] = AreRows ? cells.quad(first + n * gap, term) : cells.quad(term + n, first);
  }
  __device__ Real loaded(unsigned line, unsigned term) const {
    return AreRows ? quads[line][term] : quads[term][line];
  }
  __device__ Real at(unsigned line, unsigned term) const {
    return AreRows ? cells(first + line * gap, term) : cells(term, first + line);
  }
};

template <class Real, class Left, class Right>
__device__ void sum_tile(Left a, Right b, unsigned terms, Quad<Real> (&sums)[4]) {
  unsigned k = 0;
  GROWMLP_KEEP_LOOP
  for (; k + 4 <= terms; k += 4) {
    a.load(k);
    b.load(k);
    for (unsigned term = 0; term < 4; ++term) {
      for (unsigned i = 0; i < 4; ++i) {
        for (unsigned j = 0; j < 4; ++j) sums[i][j] += a.loaded(i, term) * b.loaded(j, term);
      }
    }
  }
  GROWMLP_KEEP_LOOP
  for (; k < terms; ++k) {
    for (unsigned i = 0; i < 4; ++i) {
      for (unsigned j = 0; j < 4; ++j) sums[i][j] += a.at(i, k) * b.at(j, k);
    }
  }
}

template <Operation Kind, class Real>
__device__ void multiply(const View<Real>& view, const Stage& stage) {
  constexpr bool kTransposedB = Kind == Operation::product_with_transposed;
  const unsigned across = quads_in(stage.columns);
  for_each_index(quads_in(stage.rows) * across, [&](unsigned tile) {
    const unsigned row = tile / across * 4;
    // In a b', neighbouring threads take neighbouring rows of b, which lie in different banks.
    const unsigned column = kTransposedB ? tile % across : tile % across * 4;
    Quad<Real> sums[4]{};
    sum_tile(Strip<Real, Kind != Operation::product_of_transposed>{view[stage.a], row, 1, {}},
             Strip<Real, kTransposedB>{view[stage.b], column, across, {}}, stage.inner, sums);
    const Cells<Real> c = view[stage.c];
    for (unsigned i = 0; i < 4; ++i) {
      if (row + i >= stage.rows) continue;
      if constexpr (kTransposedB) {
        const auto kept = static_cast<Real>(kept_share(stage.finish));
        for (unsigned j = 0; j < 4; ++j) {
          Real& cell = c(row + i, column + j * across);
          cell = kept == 0 ? sums[i][j] : sums[i][j] + kept * cell;
        }
      } else {
        finish_quad(stage, sums[i], c.quad(row + i, column));
      }
    }
  });
}

}  // namespace growmlp::cuda
