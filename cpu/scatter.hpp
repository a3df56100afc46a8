#pragma once

#include <span>

#include "aligned.hpp"
#include "engine/own_criterion.hpp"

namespace growmlp::cpu {

/// The first sum over rows, as a matrix. Its columns are the read-out's features, then any
/// candidate units. Its rows are their weighted products with each feature (upper triangle), with
/// one, with each raw target, and with themselves (candidates only).
struct ScatterLayout {
  size_t features;
  size_t targets;
  size_t candidates = 0;

  size_t stride() const { return features + candidates; }
  size_t ones_row() const { return features * stride(); }
  size_t target_row(size_t target) const { return (features + 1 + target) * stride(); }
  size_t squares_row() const { return target_row(targets); }
  size_t size() const { return squares_row() + stride(); }
};

/// The small solve: everything that follows from one member's scatter.
class ScatterSolver {
 public:
  explicit ScatterSolver(const Kernels& kernels) : kernels_(&kernels) {}

  /// `probes` is the number of candidates or of drop costs that will be asked for.
  void prepare(const ScatterLayout& layout, size_t probes);

  /// Writes the member's output layer and criterion.
  void solve_readout(const double* sums, const PlacedLayer& output, Member& member);
  MemberScatter scatter(const double* sums, const Member& member);
  // These two leave out the decay.
  void gains(const double* sums, const Member& member, std::span<double> gains);
  void drop_costs(const double* sums, const Member& member, std::span<double> costs);

 private:
  void build(const double* sums, const Member& member);
  double* row(size_t index) const { return system_.values + index * system_.stride; }
  /// For the eliminated right-hand sides a and b, a' (T + ridge)^-1 b.
  double inner(size_t a, size_t b) const;
  double covariance(const double* sums, const Fold& fold, size_t column, size_t target) const;

  const Kernels* kernels_;
  ScatterLayout layout_{};
  System system_{};
  Aligned<double> values_;
  Aligned<double> inverse_pivots_;
  Aligned<double> means_;
};

}  // namespace growmlp::cpu
