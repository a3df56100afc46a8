#pragma once

#include "methods/job.hpp"
#include "validation/split.hpp"

namespace growmlp::automatic {

/// Asks the user's teacher, and checks its answers. Throws InputError if they do not fit.
class OwnTeacher {
 public:
  /// Both must outlive it.
  OwnTeacher(const AutomaticMethod& method, const Job& job);

  /// A regression's targets, with the mean and spread of the answers for these rows.
  std::vector<Variable> target_scales(std::span<const Part> rows) const;
  /// The answers as a network of this schema would give them: scaled, or as logits.
  std::vector<double> outputs(const Schema& schema, std::span<const Part> rows) const;

 private:
  std::vector<double> answers(std::span<const Part> rows) const;

  const Schema& schema_;
  Teacher ask_;
};

}  // namespace growmlp::automatic
