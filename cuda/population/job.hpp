// A training step is a few phases, and a phase is one launch for all members. The host writes each
// member's jobs once, so that members of different shapes share every launch.
#pragma once

#include "batch.hpp"
#include "engine/activation.hpp"
#include "engine/minibatch.hpp"

namespace growmlp::cuda {

/// Where a row-major matrix starts, counted in numbers. Its stride is padded to fours. The padding
/// holds anything, and no result depends on it.
struct Matrix {
  /// Offsets from here on are in the member's state, and lower ones in its scratch.
  static constexpr unsigned kState = 1U << 31U;

  unsigned offset = 0;
  /// Zero if there is no such matrix.
  unsigned stride = 0;

  GROWMLP_ANYWHERE bool exists() const { return stride != 0; }
};

/// A block's part of a product, by the logarithms of its sides: from 16 x 16 to 64 x 32.
struct Tile {
  unsigned row_bits = 4;
  unsigned column_bits = 4;

  /// Large tiles read least memory. Small ones give work to more blocks.
  GROWMLP_ANYWHERE static Tile largest(unsigned rows, unsigned columns) {
    return {rows > 32 ? 6U : rows > 16 ? 5U : 4U, columns > 16 ? 5U : 4U};
  }
  GROWMLP_ANYWHERE unsigned down(unsigned rows) const {
    return (rows + (1U << row_bits) - 1) >> row_bits;
  }
  GROWMLP_ANYWHERE unsigned across(unsigned columns) const {
    return (columns + (1U << column_bits) - 1) >> column_bits;
  }
};

/// The rows x columns of a b, whose sums have `terms` terms. Without b, it is a itself.
struct Product {
  unsigned rows = 0;
  unsigned columns = 0;
  Matrix a{};
  Matrix b{};
  unsigned terms = 0;
  bool a_transposed = false;
  bool b_transposed = false;
};

/// In the order in which they run. The first and the last run once in a call.
enum class Phase : std::uint8_t {
  opening,
  pass,
  gradient,
  observe,
  // One power iteration of the bases.
  multiply_bases,
  orthonormalise,
  cosines,
  carry_left,
  carry_right,
  // Into the bases, Adam's direction, and back.
  rotate_left,
  rotate_right,
  direct,
  return_left,
  return_right,
  closing,
};
inline constexpr size_t kPhases = static_cast<size_t>(Phase::closing) + 1;

GROWMLP_ANYWHERE bool is_due(Phase phase, const StepPlan& plan, unsigned power_iteration) {
  if (phase == Phase::observe) return plan.observes;
  return phase < Phase::multiply_bases || phase > Phase::carry_right ||
         power_iteration < plan.power_iterations;
}

/// What a job does with its product.
enum class Finish : std::uint8_t {
  store,
  /// And each entry's square goes to `squares`.
  store_with_squares,
  /// Adds it to a decaying scatter matrix.
  observe,
  /// It is the layer's gradient: clears it outside the mask, scales it and adds it to the Fisher.
  mask_gradient,
  /// Adam: it joins the layer's averages, and those then give a direction.
  average,
  direct,
  /// The layer's weights step against it, or with none only take on their mask.
  step_weights,
  // These are one block each, and form no product.
  step_scales,
  step_curve,
  add_up_loss,
  /// `result` is the basis a times the scatter b. It takes a ridge, and its rows become
  /// orthonormal.
  orthonormalise,
};

struct Job {
  Finish finish = Finish::store;
  /// Of its layer, or its curve.
  unsigned index = 0;
  Product product{};
  Matrix result{};
  Matrix squares{};
  Tile tile{};
};

/// Where a layer's numbers lie. Its columns are what it reads and then the bias, and the first
/// layer reads the curves before the inputs.
struct LayerPlace {
  unsigned units = 0;
  unsigned width = 0;
  Activation activation = Activation::linear;
  Matrix weights{};
  Matrix fisher{};
  Matrix mask{};
  Matrix mean{};
  Matrix square{};
  /// Rows of the inputs' scales and of Adam's two averages, if scales are learned.
  Matrix scales{};
  /// The weights with the scales folded in, and each weight's part in its scale's gradient.
  Matrix folded{};
  Matrix scale_pulls{};
  /// A column for each row of the batch. A hidden layer's pulls start as its slopes, and the output
  /// layer's as the targets and the weight.
  Matrix signals{};
  Matrix states{};
  Matrix pulls{};
  /// Each tile's sum of `square`.
  Matrix tile_sums{};
};

/// The rows of the matrix that holds all curves' bins side by side. A height and a knot are those
/// at the bin's left end.
enum BinRow : std::uint8_t {
  kHeights,
  kRises,
  kKnots,
  kInverseWidths,
  kRiseMeans,
  kRiseSquares,
  kBinRows
};

struct CurvePlace {
  unsigned input;
  unsigned first_bin;
  unsigned bins;
  /// Training keeps it.
  double mean_height;
};

/// What is the same in every call of a member.
struct Places {
  unsigned layer_count = 0;
  unsigned curve_count = 0;
  unsigned batch_rows = 0;
  /// The logarithm of the rows that a block takes forward and back.
  unsigned tile_bits = 0;
  Matrix bins{};
  /// A column for each row of the batch.
  Matrix positions{};
  Matrix curve_pulls{};
  Matrix losses{};
};

/// A member's steps in one call, or a network's outputs, a batch a step.
template <class Real>
struct Task : Places {
  Real* state = nullptr;
  Real* scratch = nullptr;
  const LayerPlace* layers = nullptr;
  const CurvePlace* curves = nullptr;
  Real* outputs = nullptr;

  size_t steps = 0;
  /// The rows and the plan of each step of one round.
  unsigned* rows = nullptr;
  StepPlan* plans = nullptr;
  /// Where the order stands, and then where it stood as the round began.
  BatchOrder* order = nullptr;

  Schedule schedule{};
  size_t steps_taken = 0;
  std::uint64_t seed = 0;
  std::uint32_t training_parts = 0;
  Objective objective = Objective::squared_error;
  const double* teacher = nullptr;
  double* loss = nullptr;
};

/// The rows on the device, without their padding.
struct ResidentRows {
  /// Columns of inputs, targets and row weights.
  Lines columns;
  const std::uint8_t* parts = nullptr;
  size_t count = 0;
  unsigned inputs = 0;
  unsigned targets = 0;
};

/// Tasks on the device, and those of their steps whose batches are drawn together.
template <class Real>
struct Round {
  const Task<Real>* tasks = nullptr;
  ResidentRows rows;
  /// The same numbers, row by row, so that a batch reads whole lines of the cache.
  const Real* packed = nullptr;
  size_t first_step = 0;
  unsigned most_steps = 0;

  GROWMLP_ANYWHERE unsigned steps_of(const Task<Real>& task) const {
    const size_t left = task.steps > first_step ? task.steps - first_step : 0;
    return left < most_steps ? static_cast<unsigned>(left) : most_steps;
  }
};

/// What one block does: a tile of a job, or in a pass of the batch.
struct Assignment {
  const Job* job = nullptr;
  unsigned task = 0;
  unsigned tile = 0;

  bool operator==(const Assignment&) const = default;
};

template <class Real>
struct Launch {
  Round<Real> round;
  const Assignment* blocks = nullptr;
  Phase phase = Phase::pass;
  /// Within the round.
  unsigned step = 0;
  unsigned power_iteration = 0;
};

}  // namespace growmlp::cuda
