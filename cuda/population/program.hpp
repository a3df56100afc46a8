#pragma once

#include "population/job.hpp"

namespace growmlp::cuda {

/// Where a member's numbers lie, and what its blocks do.
struct Program {
  /// The jobs of one phase, and for each block its job and tile.
  struct Work {
    std::vector<std::pair<unsigned, unsigned>> blocks;
    /// The most multiply-adds of any block.
    double most_work = 0;
  };

  Places places;
  std::vector<LayerPlace> layers;
  std::vector<CurvePlace> curves;
  /// For each layer, the preconditioner's left and right bases, where it has them.
  std::vector<std::array<Matrix, 2>> bases;
  std::vector<Job> jobs;
  std::array<Work, kPhases> phases;
  unsigned longest_basis = 0;
  /// In the state, what the host reads back comes first, and all the masks are one run.
  unsigned report_end = 0;
  unsigned masks_end = 0;
  unsigned state_size = 0;
  unsigned scratch_size = 0;
};

/// Without a schedule, it only predicts. `large_tiles` suits a population that fills the device
/// anyway.
Program write_program(const CurvedNetwork& network, const Schedule* schedule, size_t batch_rows,
                      bool large_tiles);

}  // namespace growmlp::cuda
