#pragma once

#include "training/member.hpp"

namespace growmlp::cpu {

/// Minibatch training in one precision. It holds all the rows, row-major, since a batch takes them
/// at random. Threads take whole members while there are enough, and then share each batch.
template <class Real>
class Trainer {
 public:
  Trainer(const RowSource& rows, size_t threads, const TrainingKernels<Real>& kernels);

  void advance(std::span<Trainee> members, size_t steps);
  std::vector<double> outputs(const CurvedNetwork& network);

 private:
  struct Workspace {
    Aligned<Real> memory;

    TrainingScratch<Real> scratch_for(const TrainedNetwork<Real>& network, size_t row_width);
  };

  /// A member during one call.
  struct Run;

  Run start(Trainee& member, size_t steps) const;
  void draw(Run& run) const;
  Batch<Real> batch_of(const Run& run) const;
  void step_alone(Run& run, size_t steps, Workspace& workspace) const;
  void take_turns(std::vector<Run*>& unfinished);
  void step_together(std::span<Run* const> runs);

  const TrainingKernels<Real>& kernels_;
  size_t targets_;
  size_t width_;
  Aligned<Real> values_;
  PartBits parts_;
  std::vector<Workspace> workspaces_;
};

}  // namespace growmlp::cpu
