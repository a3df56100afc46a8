#pragma once

#include "growmlp/methods.hpp"

namespace growmlp::automatic {

/// The user's limits on a model's parameters and on its flash.
class SizeLimit {
 public:
  explicit SizeLimit(const AutomaticMethod& method) : method_(method) {}

  bool limits_flash() const { return method_.max_flash.has_value(); }
  bool allows(const Model& model) const;
  /// About the most parameters that a pruned network can have, or SIZE_MAX.
  size_t parameters() const;
  /// The same for one that is pruned from this model. It is less than the model has, if and only if
  /// the model is not allowed.
  size_t parameters(const Model& model) const;

  /// What the model's C header takes.
  size_t flash_of(const Model& model) const;

 private:
  /// Of a weight in a pruned layer.
  size_t bytes_per_weight() const;

  const AutomaticMethod& method_;
};

}  // namespace growmlp::automatic
