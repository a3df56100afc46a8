#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The standardised logarithm of a positive target with a long tail, such as a price, on which
/// effects tend to multiply. Both sides are in the units that a network sees.
class LogTarget {
 public:
  /// Empty unless the rows have one target, and it is of that kind.
  static std::optional<LogTarget> find(const Schema& schema, const RowSource& rows);

  /// For each of the rows.
  const std::vector<double>& logarithms() const { return logarithms_; }
  /// Turns logarithms back into targets, capped at the largest target that the rows have.
  void undo(std::span<double> outputs) const;

 private:
  /// A scaled target plus this is in proportion to the target itself.
  double shift_ = 0;
  double mean_ = 0;
  double deviation_ = 0;
  double greatest_ = 0;
  std::vector<double> logarithms_;
};

}  // namespace growmlp
