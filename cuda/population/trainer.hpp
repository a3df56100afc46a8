#pragma once

#include "population/member.hpp"

namespace growmlp::cuda {

/// Minibatch training and prediction on resident rows. Each call ends in its only wait.
class Trainer {
 public:
  /// `present_parts` are those with a row of some weight. With `large_tiles`, every population
  /// counts as one that fills the device.
  Trainer(const Stream& stream, const ResidentRows& rows, std::uint32_t present_parts,
          bool large_tiles)
      : stream_(stream), rows_(rows), present_parts_(present_parts), large_tiles_(large_tiles) {}

  template <class Real>
  void advance(std::span<Trainee> members, size_t steps);
  template <class Real>
  std::vector<double> outputs(const CurvedNetwork& network);

 private:
  template <class Real>
  class Call;

  std::shared_ptr<TeacherOutputs> upload_once(std::span<const double> teacher_outputs);
  /// With its tasks, which must live until the stream has been waited for.
  template <class Real>
  Round<Real> round_of(std::span<const Task<Real>> tasks, size_t most_steps);

  const Stream& stream_;
  ResidentRows rows_;
  std::uint32_t present_parts_;
  bool large_tiles_;
  /// Members own them, so a copy never outlives the training that it was made for.
  std::vector<std::weak_ptr<TeacherOutputs>> teachers_;
  std::shared_ptr<Buffer> predictor_ = std::make_shared<Buffer>();
  Buffer tasks_;
  Buffer scratch_;
  Buffer batches_;
  Buffer plans_;
  Buffer results_;
  Buffer counts_;
  Phases phases_;
  /// The rows in float32 and in float64, each once it is wanted.
  std::array<Buffer, 2> packed_;
  Buffer inbound_{Place::pinned_host};
};

}  // namespace growmlp::cuda
