#pragma once

#include "population/phases.hpp"

namespace growmlp::cuda {

/// Lays runs of any type one after another, as they will lie on the device.
class Image {
 public:
  /// Returns the run's offset in bytes.
  template <class T>
  size_t append(std::span<const T> values) {
    const size_t offset = bytes_.size();
    const std::span<const std::byte> added = std::as_bytes(values);
    bytes_.insert(bytes_.end(), added.begin(), added.end());
    bytes_.resize(divide_up(bytes_.size(), kAlignment) * kAlignment);
    return offset;
  }
  /// The image must live until the stream has been waited for.
  void upload(const Queue& stream, Buffer& to) const {
    stream.upload(to.reserve<std::byte>(bytes_.size()), bytes_.data(), bytes_.size());
  }

 private:
  static constexpr size_t kAlignment = 256;
  std::vector<std::byte> bytes_;
};

/// A teacher's outputs on the device, for all members that learn them.
struct TeacherOutputs {
  std::span<const double> source;
  Buffer copy;
};

/// A network on the device: its program, and where its state lies. Members that start in one call
/// share one allocation, which lasts until the last of them ends.
template <class Real>
class DeviceMember final : public TrainingState {
 public:
  /// Appends its starting state to the image of `memory`.
  DeviceMember(const CurvedNetwork& network, Program program, Image& image,
               std::shared_ptr<Buffer> memory);

  std::optional<size_t> unreported_steps() const override { return unreported; }
  const Program& program() const { return program_; }
  Phases::Part part() const { return {&program_, on_device<Job>(jobs_offset_)}; }
  /// With only what is the member's own filled in. The image must have been uploaded.
  Task<Real> task() const;

  /// Uploads the mask, if it has changed.
  void set_mask(const Queue& stream, const Architecture& shape);
  /// How many numbers of the state `report` reads.
  size_t report_size() const { return program_.report_end; }
  /// Brings the member up to date, unless a number is not finite. Returns whether it did.
  bool report(const Real* state, Trainee& member) const;

  std::shared_ptr<TeacherOutputs> teacher;
  size_t unreported = 0;

 private:
  /// Calls visit(layer's place, position in the weights, unit, column on the device).
  template <class Visit>
  void for_each_weight(const Architecture& shape, const Visit& visit) const;
  void write_layers(const Network& network, std::span<Real> state) const;
  void write_masks(const Architecture& shape, Real* first_mask) const;
  template <class T>
  T* on_device(size_t offset) const {
    return reinterpret_cast<T*>(memory_->data<std::byte>() + offset);
  }

  Program program_;
  std::vector<std::uint8_t> mask_;
  /// The host's side of the mask's upload.
  std::vector<Real> staged_masks_;
  std::shared_ptr<Buffer> memory_;
  size_t state_offset_ = 0;
  size_t jobs_offset_ = 0;
  size_t curves_offset_ = 0;
  size_t layers_offset_ = 0;
  size_t order_offset_ = 0;
};

}  // namespace growmlp::cuda
