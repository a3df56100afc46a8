// A member in training, as the kernels see it. These are plain pointers, since code that is
// compiled for each instruction set may call no shared inline function.
#pragma once

#include <cstdint>

#include "engine/minibatch.hpp"

namespace growmlp::cpu {

/// A batch goes through the network this many rows at a time, so that a tile's forward and backward
/// pass stay in the cache. A signal's values for them form a column.
inline constexpr size_t kBatchTile = 64;

/// Orthonormal vectors that approach the eigenvectors of a scatter matrix. No size means that this
/// side is not preconditioned.
template <class Real>
struct Basis {
  size_t size;
  size_t stride;
  Real* scatter;
  /// A vector in each row, and the transpose of that.
  Real* rows;
  Real* columns;
};

/// Each matrix has a row of biases, then a row for each signal read, and a column for each unit.
template <class Real>
struct TrainedLayer {
  size_t reads;
  size_t units;
  size_t stride;
  Activation activation;
  Real* weights;
  /// What the passes multiply by: for the first layer, the weights times the inputs' factors.
  Real* applied;
  Real* gradient;
  /// Where a tile's share of that starts, in a TileShare.
  size_t share_offset;
  /// Adam's averages, in the two bases.
  Real* mean;
  Real* square;
  /// The gradient's mean square, for the saliency.
  Real* fisher;
  /// 1 or 0 for each weight, or null.
  const Real* mask;
  Basis<Real> read_basis;
  Basis<Real> unit_basis;
};

/// A bin is the stretch between two knots. Each array has a number for each bin.
template <class Real>
struct TrainedCurve {
  Real* left_heights;
  Real* rises;
  /// The loss's derivatives by the curve, summed over the batch's rows in the bin: as they are, and
  /// times how far along the bin each row lies.
  Real* pulls;
  Real* pulls_along;
  Real* mean;
  Real* square;
  /// Of the heights at all knots. Training leaves it alone, as the biases do that job.
  Real mean_height;
};

/// Curves of one input that have the same knots.
template <class Real>
struct CurveGroup {
  size_t input;
  size_t bins;
  /// A binary search tree of the inner knots, level by level. Level l starts at index 2^l.
  size_t levels;
  Real* tree;
  Real* left_knots;
  Real* inverse_widths;
  /// For each bin, the share of the knots that lie to its right.
  Real* shares_right;
  TrainedCurve<Real>* curves;
  size_t count;
  /// Where its columns start in a TileShare: the bins, how far along them, and each curve's pulls.
  size_t share_offset;
};

template <class Real>
struct TrainedNetwork {
  size_t inputs;
  TrainedLayer<Real>* layers;
  size_t layer_count;
  CurveGroup<Real>* groups;
  size_t group_count;
  /// For each row of the first layer: its input's factor, and that one's gradient and averages.
  Real* scales;
  Real* scale_gradient;
  Real* scale_mean;
  Real* scale_square;
  size_t share_size;
};

/// When threads divide a batch, each tile writes what it would have added to the gradient into a
/// *TileShare* of its own. These are then added in order, which gives the same bits as one thread.
template <class Real>
struct TileShares {
  Real* first;
  size_t count;
};

/// One thread's memory. All but the last two are arrays of columns.
template <class Real>
struct TrainingScratch {
  /// A row's numbers, the curves, and then for each layer a column of ones and its units.
  Real* signals;
  /// For each column of `signals`, its activation's slope and then the loss's derivative.
  Real* pulls;
  /// For each group of curves, each row's bin and how far along it the row lies.
  Real* bins;
  Real* along;
  /// A layer's pulls, row-major.
  Real* transposed;
  /// Each as large as any matrix of a layer or basis.
  Real* matrices[3];
};

/// Rows to train on or predict. In `values` each has its targets, its weight, a 1 and its inputs.
template <class Real>
struct Batch {
  const Real* values;
  size_t width;
  const std::uint32_t* rows;
  size_t count;
  /// Null, or in place of the targets.
  const double* teacher_outputs;
  Objective objective;
};

template <class Real>
struct TrainingKernels {
  /// Takes the batch's tile that starts at row `first` forward and back, and returns its loss. With
  /// no share to write, it adds to the gradient itself.
  double (*pass)(const TrainedNetwork<Real>&, const TrainingScratch<Real>&, const Batch<Real>&,
                 size_t first, Real* share);
  /// Adds up any shares for one part, and moves it. The parts are the layers and then the groups.
  void (*step)(const TrainedNetwork<Real>&, const TrainingScratch<Real>&, size_t part,
               TileShares<Real>, const Schedule&, const StepPlan&);
  /// Writes rows x outputs.
  void (*predict)(const TrainedNetwork<Real>&, const TrainingScratch<Real>&, const Batch<Real>&,
                  double* outputs);
};

}  // namespace growmlp::cpu
