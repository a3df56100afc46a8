// A member's training step is a list of stages, with a barrier after each. The host writes the list
// once, and one kernel runs any member's, so that members of different shapes share a launch.
#pragma once

#include "batch.hpp"
#include "engine/activation.hpp"
#include "engine/minibatch.hpp"

namespace growmlp::cuda {

/// A 64 x 65 product has 272 tiles of 4 x 4, and a 65 x 65 one 289. Each then takes one round.
inline constexpr unsigned kTrainingThreads = 320;
/// A thread takes this many of a curve's bins.
inline constexpr unsigned kSegmentBins = 8;
/// The most blocks that share a stage of a wide member.
inline constexpr unsigned kMostStageBlocks = 64;

GROWMLP_ANYWHERE constexpr unsigned quads_in(unsigned count) { return (count + 3) / 4; }

/// Where a row-major matrix starts, counted in numbers. Its rows and its stride are padded to
/// fours. The padding holds anything, and no result depends on it.
struct Matrix {
  /// Offsets from here on are in the member's state, and lower ones in its scratch.
  static constexpr unsigned kState = 1U << 31U;

  unsigned offset = 0;
  /// Zero if there is no such matrix.
  unsigned stride = 0;

  GROWMLP_ANYWHERE bool exists() const { return stride != 0; }
  Matrix at(unsigned row, unsigned column = 0) const {
    return {offset + row * stride + column, stride};
  }
  bool operator==(const Matrix&) const = default;
};

/// What a stage does with its matrices a to d. Unless it says otherwise they are rows x columns.
enum class Operation : std::uint8_t {
  /// c takes the product a b, a' b or a b', as `Finish` says.
  product,
  product_of_transposed,
  product_with_transposed,
  /// c takes a, as `Finish` says.
  finish,
  /// The next `inner` stages are skipped, unless the step observes its gradient, or has more than
  /// `rows` power iterations.
  if_observing,
  if_turning,
  /// a = `inner`.
  fill,
  /// The batch's rows from `inner` on give signals a, targets and then a weight b, and each curve's
  /// position c among the bins d.
  load,
  /// Outputs a turn the targets b into pulls, and add to the losses c.
  compare,
  /// Outputs a, or the total of the losses a, go to the host.
  store_outputs,
  store_loss,
  /// c = the gradient by the inputs' scales, from the gradient a and the weights b.
  scale_gradient,
  /// The gradient a is cleared outside the mask b, takes the scales c, and adds to the Fisher d.
  mask_gradient,
  /// Adam: the gradient a joins the means b and squares c, which then replace it by a direction.
  /// d holds each block's sum of squares.
  average,
  direct,
  /// The weights b, within the mask c, or the scales b, step against any direction a.
  step_weights,
  step_scales,
  /// c = the weights a, times any scales b.
  fold,
  /// c = each entry of a, squared.
  square,
  /// c = the scatter matrix a with a trace of 1, and a ridge.
  ridge,
  /// Makes the rows of a orthonormal.
  orthonormalise,
  /// For `rows` segments of the bins d: pulls a at positions b join Adam's averages, the rises
  /// step, and the heights follow. c holds each segment's sums.
  average_rises,
  step_rises,
  add_up_heights,
};

enum class Finish : std::uint8_t {
  store,
  add,
  /// Adds to a decaying scatter matrix.
  observe,
  activate,
  /// Multiplies by the slope at the state that it replaces.
  times_slope,
};

struct Stage {
  Operation operation = Operation::product;
  unsigned rows = 0;
  unsigned columns = 0;
  Matrix a{};
  Matrix b{};
  Matrix c{};
  Matrix d{};
  unsigned inner = 0;
  Finish finish = Finish::store;
  Activation activation = Activation::linear;

  GROWMLP_ANYWHERE bool is_condition() const {
    return operation == Operation::if_observing || operation == Operation::if_turning;
  }
  /// For a condition: how many stages to skip.
  GROWMLP_ANYWHERE unsigned skips(const StepPlan& plan) const {
    const bool met =
        operation == Operation::if_observing ? plan.observes : plan.power_iterations > rows;
    return met ? 0 : inner;
  }
  bool operator==(const Stage&) const = default;
};

/// The rows of the matrix that holds all curves' bins side by side, each curve in whole segments.
/// A height and a knot are those at the bin's left end.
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

/// A program is an opening, a step and a closing. These are where each ends.
struct Sections {
  unsigned opening = 0;
  unsigned step = 0;
  unsigned closing = 0;
};

/// One block's work: a member's steps, or a network's outputs for a run of rows, a tile a step.
template <class Real>
struct Task {
  const Stage* stages = nullptr;
  Sections ends{};
  Real* state = nullptr;
  Real* scratch = nullptr;
  /// Scratch before this offset is in shared memory.
  unsigned shared_end = 0;
  const CurvePlace* curves = nullptr;
  unsigned curve_count = 0;
  const unsigned* segment_curves = nullptr;

  size_t steps = 0;
  unsigned batch_rows = 0;
  /// The rows and the plan of each step of one launch. Without them, rows run on from `first_row`.
  unsigned* rows = nullptr;
  StepPlan* plans = nullptr;
  size_t first_row = 0;

  Schedule schedule{};
  size_t steps_taken = 0;
  std::uint64_t seed = 0;
  std::uint32_t training_parts = 0;
  BatchOrder* order = nullptr;
  Objective objective = Objective::squared_error;
  const double* teacher = nullptr;

  double* loss = nullptr;
  Real* outputs = nullptr;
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

/// Tasks on the device, and which of their steps a launch takes.
template <class Real>
struct Round {
  const Task<Real>* tasks = nullptr;
  ResidentRows rows;
  size_t first_step = 0;
  unsigned most_steps = 0;

  GROWMLP_ANYWHERE unsigned steps_of(const Task<Real>& task) const {
    const size_t left = task.steps > first_step ? task.steps - first_step : 0;
    return left < most_steps ? static_cast<unsigned>(left) : most_steps;
  }
};

}  // namespace growmlp::cuda
