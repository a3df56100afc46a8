#pragma once

#include "population/member.hpp"

namespace growmlp::cuda {

/// Minibatch training and prediction on resident rows. Each call ends in its only wait.
class Trainer {
 public:
  /// `present_parts` are those with a row of some weight. Without `allow_fused`, every member
  /// counts as wide.
  Trainer(const Stream& stream, const ResidentRows& rows, std::uint32_t present_parts,
          bool allow_fused)
      : stream_(stream), rows_(rows), present_parts_(present_parts), allow_fused_(allow_fused) {}

  template <class Real>
  void advance(std::span<Trainee> members, size_t steps);
  template <class Real>
  std::vector<double> outputs(const CurvedNetwork& network);

 private:
  template <class Real>
  class Call;

  std::shared_ptr<TeacherOutputs> upload_once(std::span<const double> teacher_outputs);

  const Stream& stream_;
  ResidentRows rows_;
  std::uint32_t present_parts_;
  bool allow_fused_;
  /// Members own them, so a copy never outlives the training that it was made for.
  std::vector<std::weak_ptr<TeacherOutputs>> teachers_;
  std::shared_ptr<Buffer> predictor_ = std::make_shared<Buffer>();
  Buffer tasks_;
  Buffer scratch_;
  Buffer batches_;
  Buffer plans_;
  Buffer results_;
  Buffer systems_;
  Buffer inbound_{Place::pinned_host};
};

}  // namespace growmlp::cuda
