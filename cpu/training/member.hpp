#pragma once

#include <deque>

#include "aligned.hpp"
#include "training/layout.hpp"

namespace growmlp::cpu {

/// Owns a network in the kernels' layout and, if it has a schedule, its optimiser's averages.
template <class Real>
class PackedMember final : public TrainingState {
 public:
  PackedMember(const CurvedNetwork& start, const Schedule* schedule);

  const TrainedNetwork<Real>& view() const { return view_; }
  BatchOrder& order() { return order_; }

  /// Prunes the weights that the shape lacks.
  void set_mask(const Architecture& shape);
  bool is_finite() const;
  void write_to(Trainee& member) const;

 private:
  /// Zeros, with room for a kernel to read past their end.
  Real* allocate(size_t count);
  void add_layer(const Network& network, const PlacedLayer& placed, const Schedule* schedule);
  Basis<Real> identity(size_t size);
  void add_group(const InputCurve& first);
  void add_curve(const Curve& curve);

  std::deque<Aligned<Real>> memory_;
  std::vector<TrainedLayer<Real>> layers_;
  std::vector<Real*> masks_;
  std::vector<TrainedCurve<Real>> curves_;
  std::vector<CurveGroup<Real>> groups_;
  TrainedNetwork<Real> view_{};
  BatchOrder order_;
};

/// To whole cache lines, and so to whole vectors.
template <class Real>
constexpr size_t padded(size_t count) {
  return round_up(count, kAlignment / sizeof(Real));
}

}  // namespace growmlp::cpu
