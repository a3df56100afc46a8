#pragma once

#include "training/member.hpp"

namespace growmlp::cpu {

/// Minibatch training in one precision. It holds all the rows, row-major, since a batch takes them
/// at random. Each thread takes whole members, so the thread count changes no result.
template <class Real>
class Trainer {
 public:
  Trainer(const RowSource& rows, size_t threads, const TrainingKernels<Real>& kernels);

  void advance(std::span<Trainee> members, size_t steps);
  std::vector<double> outputs(const CurvedNetwork& network);

 private:
  struct Workspace {
    Aligned<Real> memory;
    std::vector<std::uint32_t> batch;

    TrainingScratch<Real> scratch_for(const TrainedNetwork<Real>& network, size_t row_width);
  };

  void advance_one(Trainee& member, size_t steps, Workspace& workspace);

  const TrainingKernels<Real>& kernels_;
  size_t targets_;
  size_t width_;
  Aligned<Real> values_;
  PartBits parts_;
  std::vector<Workspace> workspaces_;
};

}  // namespace growmlp::cpu
