#pragma once

#include "growmlp/methods.hpp"

namespace growmlp::automatic {

enum class Admission : std::uint8_t { admitted, too_large, too_many_units, not_monotone };

/// The user's limits on a model: parameters, flash, units and the directions of its inputs.
class Limits {
 public:
  /// The method must outlive it.
  Limits(const AutomaticMethod& method, std::optional<size_t> max_units)
      : method_(method), units_(max_units.value_or(SIZE_MAX)) {}

  /// The one test that a candidate must pass to be the result.
  Admission admit(const Model& model) const;
  bool admits(const Model& model) const { return admit(model) == Admission::admitted; }
  /// Throws InputError if not even a constant of this schema fits.
  void require_room_for_constant(const Model& constant) const;

  bool limits_flash() const { return method_.max_flash.has_value(); }
  /// The most hidden units, or SIZE_MAX.
  size_t units() const { return units_; }
  /// About the most parameters that a pruned network can have, or SIZE_MAX.
  size_t parameters() const;
  /// The same for one that is pruned from this model. It is less than the model has, if and only if
  /// the model is too large.
  size_t parameters(const Model& model) const;
  /// What the model's C header takes.
  size_t flash_of(Model model) const;

 private:
  /// Of a weight in a pruned layer.
  size_t bytes_per_weight() const;

  const AutomaticMethod& method_;
  size_t units_;
};

}  // namespace growmlp::automatic
