// A criterion of one's own for a hidden layer. docs/criterion.md has the formulas.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace growmlp {

/// Of the signals that the read-out reads, over a member's training rows. Both are row-major.
struct LayerScatter {
  std::size_t signals = 0;
  std::size_t targets = 0;
  /// T, signals x signals, with the member's ridge on its diagonal.
  std::span<const double> total;
  /// C, signals x targets. For classes, CC' is the scatter between them.
  std::span<const double> cross;
};

/// A value that is not finite makes the member fail.
struct CriterionValue {
  double value = 0;
  /// The derivatives by each entry of T and of C.
  std::vector<double> by_total{};
  std::vector<double> by_cross{};
};

/// It is maximised. Several threads may call it at once.
using LayerCriterion = std::function<CriterionValue(const LayerScatter&)>;

/// tr(T^-1 B), which the back ends also have built in.
CriterionValue j1_criterion(const LayerScatter& scatter);
/// tr(B) - tr(T) / 100.
CriterionValue j2_criterion(const LayerScatter& scatter);
/// tr(B) / tr(T).
CriterionValue j3_criterion(const LayerScatter& scatter);
/// log det T - log det W, with a ridge of 1e-6 on both. For classes, or one target.
CriterionValue wilks_criterion(const LayerScatter& scatter);

/// Compares the derivatives with finite differences, on random layers of this size. Throws
/// InputError, naming an entry, if they differ.
void check_criterion(const LayerCriterion& criterion, std::size_t signals = 4,
                     std::size_t targets = 2);

}  // namespace growmlp
