#pragma once

#include "population/stage.hpp"

namespace growmlp::cuda {

/// One side of a layer's preconditioner, if it has one.
struct Side {
  Matrix scatter;
  Matrix basis;
};

/// A layer's part of a member's state. Its columns are what it reads and then the bias, and the
/// first layer reads the curves before the inputs. So every product starts on a multiple of four.
struct LayerState {
  unsigned units = 0;
  unsigned width = 0;
  Activation activation = Activation::linear;
  Matrix weights{};
  Matrix fisher{};
  Matrix mask{};
  Matrix mean{};
  Matrix square{};
  Side left{};
  Side right{};
};

/// Where a member's numbers lie, in the state that stays on the device between calls.
struct StateLayout {
  std::vector<LayerState> layers;
  /// Rows of the scales, and of Adam's two averages. Absent if scales are not learned.
  Matrix scales;
  Matrix bins;
  unsigned curves = 0;
  unsigned segments = 0;
  /// What the host reads back comes first, and all the masks are one run.
  unsigned report_end = 0;
  unsigned masks_end = 0;
  unsigned size = 0;

  /// Without a schedule, it only predicts.
  StateLayout(const CurvedNetwork& network, const Schedule* schedule);
};

struct Program {
  std::vector<Stage> stages;
  Sections ends;
  /// The end of each scratch matrix. Those that gain most from shared memory come first.
  std::vector<unsigned> scratch_ends;
  /// The rows of one step.
  unsigned batch_rows = 0;

  unsigned scratch_size() const { return scratch_ends.back(); }
  /// The end of the last matrix that fits in this many numbers.
  unsigned shared_end(size_t room) const;
};

/// With `wide`, products only store, add or observe, as cuBLAS can.
Program training_program(const StateLayout& state, size_t batch_rows, bool wide);
/// It leaves the state as it is, so that many blocks can share one.
Program prediction_program(const StateLayout& state);

}  // namespace growmlp::cuda
