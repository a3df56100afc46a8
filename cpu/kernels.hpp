// The leaf kernels, compiled once per instruction set. Everything else in this back end is compiled
// once, for the baseline, and reaches them through a table.
//
// Data is held in *columns*: one signal's values for the rows of a tile, so that rows lie across
// the vector lanes and a layer of any width, however narrow, fills them.
#pragma once

#include <cstddef>

#include "engine/losses.hpp"
#include "training/layout.hpp"

namespace growmlp::cpu {

using std::size_t;

inline constexpr size_t kAlignment = 64;
/// Columns are processed in whole blocks: four of the widest vectors.
template <class Real>
inline constexpr size_t kRowBlock = 4 * kAlignment / sizeof(Real);
template <class Real>
inline constexpr size_t kTileRows = 6 * kRowBlock<Real>;
/// The distance between columns: an odd number of cache lines, so that they spread over all sets.
template <class Real>
inline constexpr size_t kStride = kTileRows<Real> + kAlignment / sizeof(Real);

/// outputs[j] = f(sum over k of weights[j][k] * inputs[k]).
template <class Real>
struct Combination {
  const Real* const* inputs;
  size_t input_count;
  const Real* weights;
  size_t weight_stride;
  Real* outputs;
  size_t output_count;
  size_t rows;
  Activation activation;
  /// If given, f multiplies by the activation's slope at these states instead of applying it.
  const Real* states = nullptr;
};

/// Memory that the next tile will need. `cross` asks for it bit by bit, since it has time to spare.
struct Lookahead {
  struct Range {
    const char* next = nullptr;
    const char* end = nullptr;
  };
  Range ranges[2];
};

/// sums[i][j] += left[i] . right[j]. Entries that are not asked for may be added to as well.
template <class Real>
struct Crossing {
  const Real* const* left;
  size_t left_count;
  const Real* const* right;
  size_t right_count;
  size_t rows;
  double* sums;
  size_t sum_stride;
  Lookahead* lookahead = nullptr;
  /// Only j >= i is asked for.
  bool upper = false;
  /// Only j < i + reach is asked for.
  size_t reach = right_count;
};

/// Each row's loss, and its weighted derivative by each output.
template <class Real>
struct Comparison {
  const Real* outputs;
  const Real* targets;
  size_t count;
  /// Null leaves the targets as they are.
  const double* offsets;
  const double* scales;
  const Real* row_weights;
  size_t rows;
  Real* losses;
  Real* pulls;
  size_t stride = kStride<Real>;
};

template <class Real>
struct TileKernels {
  void (*combine)(const Combination<Real>&);
  void (*cross)(const Crossing<Real>&);
  /// The f of a Combination, on `count` adjacent columns.
  void (*finish)(Activation, Real* columns, const Real* states, size_t count, size_t rows);
  void (*multiply)(const Real* a, const Real* b, Real* product, size_t rows);
  void (*compare)(Objective, const Comparison<Real>&);
};

/// The upper triangle of a symmetric matrix of `order` rows, with right-hand sides from column
/// `first_side` on. That and `stride` are multiples of kAlignment bytes.
struct System {
  double* values;
  size_t order;
  size_t first_side;
  size_t stride;
  double* inverse_pivots;
};

struct Kernels {
  const char* name;
  TileKernels<double> f64;
  TileKernels<float> f32;
  TrainingKernels<double> train_f64;
  TrainingKernels<float> train_f32;
  /// Gaussian elimination in Cholesky's order, without square roots. Inverse pivots turn NaN if
  /// the matrix is not positive definite.
  void (*eliminate)(const System&);
  /// Replaces the eliminated right-hand sides by the solutions.
  void (*substitute)(const System&);
};

extern const Kernels kBaselineKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;

}  // namespace growmlp::cpu
